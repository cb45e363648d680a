"""Whether the user has consented to some terms. Every rule of consent is in this file.

There are two ways to consent:

- **A yes.** The terms were shown, and the user has said nothing against them since. If a model reports the yes, the
  message must also be a plain yes, written when the question was the last thing that the agent had said.
- **A default.** The terms arrived, the user has had their notice, every message since was about something else, and
  no objection to any of the fields stands.

Terms are `{field: value}`. Nothing here knows of a file or a key, so an objection outlasts both.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Literal

import attrs

from turnchart.machines.core import plain_words
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.events import info_of
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.questions import Moment, Question, UserMessage, Words

OBJECTION_LASTS = timedelta(days=30)
READ_WHOLE = 20_000
"""Characters. A model may have seen only part of a longer message, which therefore never counts as silence."""


@attrs.frozen
class Grant:
    by: Literal["yes", "default"]


@attrs.frozen
class Unclear(Refusal):
    """The user may have meant a yes, so it is worth asking once more."""


@attrs.frozen
class Conversation:
    """The conversation as consent sees it."""

    question: Question | None
    """The question that put the terms."""
    others: Iterable[Question] = ()
    """The subject's other questions, to which they may have objected."""
    yes: UserMessage | None = None
    """The message that is reported as a yes. Without one, only a default can consent."""
    stand_in: bool = True
    """Whether a yes may make up for a missing receipt."""


def authorise(terms: Mapping[str, str], conversation: Conversation, now: datetime, policy: Any) -> Grant | Refusal:
    """Grant the terms, or say why not. A default needs the policy's `min_notice` and `no_stance_limit`."""
    question, yes = conversation.question, conversation.yes
    if question is None or question.fields != terms:
        return Refusal(None, "it has not been put to the user as it now stands")
    objected = _latest_objection(terms, [question, *conversation.others])

    if yes is not None:
        if question.is_overruled(yes.written) or (objected and objected > yes.written):
            return Refusal(None, "the user has spoken on it in a later message, and their latest word wins")
        if obstacle := question.obstacle(yes.written, stand_in=conversation.stand_in):
            return Refusal(None, obstacle)
        if yes.words == "withheld":
            return Refusal(None, "a model's yes is checked against the user's words: pass them as the turn's `text`")
        if yes.words not in (None, "yes"):
            return Unclear(None, "the user's words are not plainly a yes")
        if yes.words is not None and not yes.direct:
            return Unclear(None, "the question was not the last thing that the user was told")
        return Grant("yes")

    replies = question.replies
    if question.arrived is None or replies.waiting_since is None:
        return Refusal(None, "nothing confirms that it reached the user")
    if now - replies.waiting_since < policy.min_notice and len(replies.silences) < policy.no_stance_limit:
        return Refusal(None, "the user has not had their notice")
    if replies.unread or question.answered:
        return Refusal(None, "a message since then was about it, or may have been")
    if objected and now - objected.at < OBJECTION_LASTS:
        return Refusal(None, "the user has objected to one of its fields")
    return Grant("default")


def bears_out_a_no(message: UserMessage) -> bool:
    """Whether a reported no may end a case or undo a change. A bare "no" may be meant for whatever was said last.

    A host that withholds the text could never confirm a no, so there the model is believed.
    """
    return message.words in (None, "withheld", "undo") or (message.words == "no" and message.direct)


def bears_out_a_doubt(message: UserMessage) -> bool:
    """Whether a reported doubt may undo a default."""
    return message.words in (None, "withheld") or message.may_object


def classify(
    text: str | None, options: Sequence[str] = (), yeses: Iterable[str] = (), noes: Iterable[str] = ()
) -> Words:
    """Return what a message's words plainly are.

    Of the `options` that were offered, the first is the yes and the last the no. A chart may add phrases.
    """
    if text is None:
        return "withheld"
    if not text.strip():
        return "blank"
    if plain_words.is_yes(text) or plain_words.chosen(text, yeses):
        return "yes"
    if plain_words.holds_undo(text):
        return "undo"
    if plain_words.holds_refusal(text) or plain_words.chosen(text, noes):
        return "no"
    if (picked := plain_words.chosen(text, options)) and picked in (options[0], options[-1]):
        return "yes" if picked == options[0] else "no"
    return "doubt" if plain_words.may_object(text) else "other" if len(text) <= READ_WHOLE else "blank"


@cache
def gives_consent(outline: Outline, kind: Any) -> bool:
    """Whether an event is a yes to the question that it answers. Its chart may say so, with `consent=`."""
    info = info_of(kind)
    if info.source != "user" or not info.answers:
        return False
    if info.consent is not None:
        return info.consent
    rivals = (each for each in map(info_of, outline.events.values()) if each.source == "user" and each is not info)
    is_only_answer = all(each.answers != info.answers for each in rivals)
    has_data = any(field.default is attrs.NOTHING for field in attrs.fields(kind))
    is_a_no = plain_words.is_no(info.name) or info.name == "reject"
    return plain_words.is_yes(info.name) or (is_only_answer and not has_data and not is_a_no)


def _latest_objection(terms: Iterable[str], questions: Iterable[Question]) -> Moment | None:
    """When the user last objected to any of these fields, leaving out those that they have agreed to since."""
    taken = (each for question in questions for each in question.replies.stances.items())
    # Where one message was taken both ways, the objection counts.
    latest = {
        _bare(field): stance for field, stance in sorted(taken, key=lambda each: (each[1].written, each[1].objects))
    }
    stances = filter(None, map(latest.get, map(_bare, terms)))
    return max((each.written for each in stances if each.objects), default=None)


def _bare(field: str) -> str:
    """A field's name without its section, case, spaces or marks, which differ from one proposal to the next."""
    return "".join(filter(str.isalnum, field.rpartition(" / ")[2].casefold()))

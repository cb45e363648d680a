"""The bubbles of a reply: the model's words, then the charts', then any fixed line that a pack closes with."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, cast

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.effects import Handoff, Say
from turnchart.machines.core.plain_words import fixed_line, is_courtesy, yes_no_options
from turnchart.machines.core.times import to_micros
from turnchart.runtime.agent.drafts import may_be_worded, split, takes_consent
from turnchart.runtime.agent.writer import Writer
from turnchart.runtime.conversation.journal import Yielded
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.plain_reader import open_question, read_plainly
from turnchart.runtime.conversation.reader import reported
from turnchart.runtime.conversation.record import SENT
from turnchart.runtime.conversation.reply import Reply, bubble
from turnchart.runtime.conversation.turn import Turn
from turnchart.store.records import Line, has_question


def write_reply(turn: Turn, reply: Reply, writer: Writer, fallback: str | None, max_length: int) -> list[Line]:
    """Make the rows of the reply, none longer than the channel allows. One that nobody could word is dropped."""
    texts = list(_texts(turn, reply, writer, fallback))
    now, lines = to_micros(turn.runtime.now()), list[Line]()
    for text, covers in texts:
        *first, last = split(text, getattr(covers[-1].effect, "options", []) if covers else [], max_length)
        for words, effects in [*((each, ()) for each in first), (last, covers)]:
            line = bubble(reply.message, f"{reply.message.seq}-{len(lines) + 1}", now, words, effects)
            lines.append(line if words else attrs.evolve(line, status="dropped"))
    return lines if writer.model or reply.overtaken else _with_options_again(turn, lines)


def _with_options_again(turn: Turn, lines: list[Line]) -> list[Line]:
    """After a message that was not understood, end with the open question, and a yes and a no if those would do."""
    with turn.view() as offer:
        question = None if reported(offer.journal) else open_question(offer, guess=True)
        if not (lines and question and question.text and offer.subject.peer(question.machine, question.key).talking):
            return lines
        yes = read_plainly(offer, "yes", guess=True)
        plain = yes_no_options(offer.subject.locale) if yes and yes[0].info.answers else []
    if not (last := lines[-1]).asks:
        place: dict[str, Any] = {"id": f"{last.id}-again", "at": last.at, "turn": last.turn, "number": 0}
        detail = to_json(question.details | {"covers": []})
        lines = [*lines, attrs.evolve(question, status="waiting", detail=detail, **place)]
    if (lines[-1].machine, lines[-1].key) != (question.machine, question.key):
        return lines
    return [*lines[:-1], attrs.evolve(lines[-1], detail=to_json({"options": plain} | lines[-1].details))]


def _texts(turn: Turn, reply: Reply, writer: Writer, fallback: str | None) -> Iterator[tuple[str, Sequence[Yielded]]]:
    """Yield each message, with the effects that it stands for."""
    sent = {(each.seq, each.position) for each in reply.bubbles if each.status in SENT}
    left = [each for each in reply.says if each.place not in sent]
    says = [cast(Say, each.effect) for each in left]
    handoffs = [each for each in reply.standing if isinstance(each.effect, Handoff)]
    roles = [cast(Handoff, each.effect).to for each in handoffs]
    with turn.view() as offer:
        closing = next(filter(None, (part.closing(offer.subject, roles) for part in writer.parts)), None)
        fallback = fallback or next(filter(None, (part.fallback(offer.subject) for part in writer.parts)), None)
        own_line = fixed_line("model_failed" if writer.model else _line_for(offer, roles), offer.subject.locale)
        took_part = {each.machine for each in offer.journal.reported if each.accepted} | {e.machine for e in left}
    consent = any(takes_consent(turn.runtime.registry[machine]) for machine in took_part)
    count = len(list(takewhile(lambda say: may_be_worded(say, consent=consent), says)))
    # The model is not asked where a chart has settled the matter, and the user asked nothing else.
    settled = says and not (count or turn.brought_up or has_question(f"{turn.text} {says[-1].text}"))
    if not settled and (draft := writer.draft(says[:count], says[count:], roles)):
        yield draft, left[:count]
        left, says = left[count:], says[count:]
    elif not (closing or reply.overtaken or any(say.text for say in says)):
        yield fallback or own_line, ()
    words = [say.text or writer.draft([say]) or "" for say in says]
    unasked = any(say.receipt and not text for say, text in zip(says, words, strict=True))
    for each, say, text in zip(left, says, words, strict=True):
        # A fixed heading must not go out without the question that it heads.
        yield "" if unasked and say.verbatim else text, [each]
    if closing:
        yield closing, handoffs


def _line_for(offer: Offer, roles: Sequence[str]) -> str:
    """Name what an agent with no model says when no chart has said anything."""
    if roles or reported(offer.journal):
        return "listening" if roles else "noted"
    return "greeting" if is_courtesy(offer.journal.text or "") else "not_understood"

"""The bubbles of a reply: the model's words, then the charts', then any fixed line of help."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import attrs

from turnchart.machines.core.codec import to_json
from turnchart.machines.core.plain_words import fixed_line, is_courtesy, yes_no_options
from turnchart.runtime.agent.drafts import may_be_worded, split
from turnchart.runtime.agent.writer import Writer
from turnchart.runtime.conversation.plain_reader import call_in, open_question
from turnchart.runtime.conversation.record import SENT
from turnchart.runtime.conversation.reply import Reply
from turnchart.runtime.conversation.view import LoggedEffect, TurnView
from turnchart.store.records import Line, has_question


def write_reply(reply: Reply, writer: Writer, fallback: str | None, max_length: int) -> list[Line]:
    """Make the rows of the reply, none longer than the channel allows. One that nobody could word is dropped."""
    lines: list[Line] = []
    for text, covers in _texts(reply, writer, fallback):
        *first, last = split(text, covers[-1].plain.get("options", []) if covers else [], max_length)
        for words, effects in [*((each, ()) for each in first), (last, covers)]:
            lines.append(reply.bubble(f"{reply.view.message.seq}-{len(lines) + 1}", words, effects))
    return lines if writer.model or reply.overtaken or reply.view.results else _with_options_again(reply.view, lines)


def _texts(reply: Reply, writer: Writer, fallback: str | None) -> Iterator[tuple[str, Sequence[LoggedEffect]]]:
    """Yield each message, with the effects that it stands for."""
    view, sent = reply.view, {(each.seq, each.position) for each in reply.bubbles if each.status in SENT}
    left = [each for each in reply.says if each.place not in sent]
    says, closing = [reply.says[each] for each in left], reply.handoffs and reply.help_line
    took_part = {each.machine for each in view.reported if each.accepted} | {each.machine for each in left}
    outlines = [view.subject.registry[machine] for machine in took_part]
    count = len(list(takewhile(lambda say: may_be_worded(say, outlines), says)))
    # The model is not asked where a chart has settled the matter, and the user asked nothing else.
    settled = says and not (count or view.brought_up or has_question(f"{view.text} {says[-1].text}"))
    if not settled and (draft := writer.draft(says[:count], says[count:], reply.roles)):
        yield draft, left[:count]
        left, says = left[count:], says[count:]
    elif not (closing or reply.overtaken or any(say.text for say in says)):
        own_line = fixed_line("model_failed" if writer.model else _line_for(reply), view.subject.locale)
        yield fallback or reply.help_line or own_line, ()
    words = [say.text or writer.draft([say]) or "" for say in says]
    unasked = any(say.receipt and not text for say, text in zip(says, words, strict=True))
    for each, say, text in zip(left, says, words, strict=True):
        # A fixed heading must not go out without the question that it heads.
        yield "" if unasked and say.verbatim else text, [each]
    if closing:
        yield closing, list(reply.handoffs)


def _line_for(reply: Reply) -> str:
    """Name what an agent with no model says when no chart has said anything."""
    if reply.roles or reply.view.results:
        return "listening" if reply.roles else "noted"
    return "greeting" if is_courtesy(reply.view.text or "") else "not_understood"


def _with_options_again(view: TurnView, lines: list[Line]) -> list[Line]:
    """After a message that was not understood, end with the open question, and a yes and a no if those would do."""
    question = open_question(view, guess=True)
    if not (lines and question and question.text and view.subject.peer(question.machine, question.key).talking):
        return lines
    if not (last := lines[-1]).asks:
        detail = to_json(question.details | {"covers": []})
        last = attrs.evolve(
            question, id=f"{last.id}-again", at=last.at, turn=last.turn, number=0, status="waiting", detail=detail
        )
        lines.append(last)
    yes = call_in(view, "yes", guess=True)
    if yes and yes[0].info.answers and (last.machine, last.key) == (question.machine, question.key):
        lines[-1] = attrs.evolve(last, detail=to_json({"options": yes_no_options(view.subject.locale)} | last.details))
    return lines

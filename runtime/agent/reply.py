"""The bubbles of a reply: the model's words, then the charts', then any fixed line that a pack closes with."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import cast

import attrs

from turnchart.machines.core.effects import Handoff, Say
from turnchart.machines.core.times import to_micros
from turnchart.runtime.agent.drafts import may_be_worded, split, takes_consent
from turnchart.runtime.agent.writer import Writer
from turnchart.runtime.conversation.journal import Yielded
from turnchart.runtime.conversation.record import SENT
from turnchart.runtime.conversation.reply import Reply, bubble
from turnchart.runtime.conversation.turn import Turn
from turnchart.store.records import Line, has_question

_LAST_RESORT = "Sorry, I can't answer just now. Please try again in a moment."


def write_reply(turn: Turn, reply: Reply, writer: Writer, fallback: str | None, max_length: int) -> list[Line]:
    """Make the rows of the reply, none longer than the channel allows. One that nobody could word is dropped."""
    texts = list(_texts(turn, reply, writer, fallback))
    now, lines = to_micros(turn.runtime.now()), list[Line]()
    for text, covers in texts:
        *first, last = split(text, getattr(covers[-1].effect, "options", []) if covers else [], max_length)
        for words, effects in [*((each, ()) for each in first), (last, covers)]:
            line = bubble(reply.message, f"{reply.message.seq}-{len(lines) + 1}", now, words, effects)
            lines.append(line if words else attrs.evolve(line, status="dropped"))
    return lines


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
        took_part = {each.machine for each in offer.journal.reported if each.accepted} | {e.machine for e in left}
    consent = any(takes_consent(turn.runtime.registry[machine]) for machine in took_part)
    count = len(list(takewhile(lambda say: may_be_worded(say, consent=consent), says)))
    # The model is not asked where a chart has settled the matter, and the user asked nothing else.
    settled = says and not (count or turn.brought_up or has_question(f"{turn.text} {says[-1].text}"))
    if not settled and (draft := writer.draft(says[:count], says[count:], roles)):
        yield draft, left[:count]
        left, says = left[count:], says[count:]
    elif not (closing or reply.overtaken or any(say.text for say in says)):
        yield fallback or _LAST_RESORT, ()
    words = [say.text or writer.draft([say]) or "" for say in says]
    unasked = any(say.receipt and not text for say, text in zip(says, words, strict=True))
    for each, say, text in zip(left, says, words, strict=True):
        # A fixed heading must not go out without the question that it heads.
        yield "" if unasked and say.verbatim else text, [each]
    if closing:
        yield closing, handoffs

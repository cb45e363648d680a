"""A turn: store the message, let the model report on it, compose the reply, confirm what went out."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Self

import attrs

from turnchart.machines.core.codec import ignores_data, read_json, to_plain
from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.machines.core.notices import GiveNotices
from turnchart.machines.core.questions import UserMessage
from turnchart.machines.core.subject_chart import SubjectChart
from turnchart.machines.core.times import check_moment, to_micros
from turnchart.machines.errors import ChartError, InvalidEvent, SnapshotError, unknown
from turnchart.runtime.conversation.answers import BadCall
from turnchart.runtime.conversation.brief import write_brief
from turnchart.runtime.conversation.delivery.receipts import report
from turnchart.runtime.conversation.journal import Journal
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.part import Message, parts_of
from turnchart.runtime.conversation.prompt import write_instructions, write_situation
from turnchart.runtime.conversation.reader import Reader
from turnchart.runtime.conversation.reading import Reading
from turnchart.runtime.conversation.record import checked_text, find_message, store_message, store_words, with_text
from turnchart.runtime.conversation.reply import Ids, Outgoing, Reply
from turnchart.runtime.conversation.reporting import Answer
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.conversation.tools import Tool, for_anthropic, for_openai, in_strict_form, tool_named
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.machine import Machine
from turnchart.runtime.engine.result import Request, Result
from turnchart.runtime.engine.subject import gist, log
from turnchart.store.records import Fate, Line
from turnchart.store.sql import Transaction

PREFIX = "turn/"
"""The ids of a turn's events begin with this."""


class NoSuchTurn(InvalidEvent):
    """No message has been stored under that id."""


class Turn:
    """One user message. It is stored, so any process can carry it on. No transaction stays open between methods."""

    def __init__(
        self,
        runtime: BaseRuntime,
        subject: str,
        *,
        id: str | None = None,
        at: datetime | None = None,
        text: str | None = None,
    ) -> None:
        message, duplicate = store_message(runtime, subject, id, None if at is None else check_moment(at), text)
        self._load(runtime, [message], at, duplicate)

    @classmethod
    def resume(
        cls, runtime: BaseRuntime, subject: str, id: str, *, at: datetime | None = None, text: str | None = None
    ) -> Self:
        """Carry on with a turn that has begun, or raise `InvalidEvent`. `text` serves if none is stored."""
        if not (found := find_message(runtime, subject, id)):
            raise NoSuchTurn(f"subject {subject!r} has no turn with the id {id!r}: start it first")
        return cls.of(runtime, [with_text(runtime, found[-1], checked_text(text))], at)

    @classmethod
    def of(cls, runtime: BaseRuntime, burst: Sequence[Line], at: datetime | None, *, duplicate: bool = True) -> Self:
        """Return the turn that gives one reply to these stored messages."""
        turn = cls.__new__(cls)
        turn._load(runtime, burst, at, duplicate)
        return turn

    def _load(self, runtime: BaseRuntime, burst: Sequence[Line], at: datetime | None, duplicate: bool) -> None:
        self.runtime, self.subject, self.id = runtime, burst[-1].subject, burst[-1].id
        self.duplicate = duplicate
        """Whether a message with this id and text had been stored before."""
        self._burst, self._at = burst, None if at is None else check_moment(at)
        self._lock = threading.RLock()
        self._calls: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
        with runtime.store.reading() as transaction:
            journal = self._journal(transaction)
            self.text = journal.text
            """The user's words, or None if the host gave none."""
            self._message = Message(self.subject, self.text or "", self._at, f"{PREFIX}#{burst[-1].seq}/")
            self._parts = [part(runtime, self._message) for part in parts_of(runtime.registry)]
            self.focus = {machine: key for part in self._parts for machine, key in part.focus(journal).items()}
            """For each chart that a pack steers, the key of the one instance that this turn attends to."""
        self._kept: Journal | None = journal
        self.reader = Reader(runtime, self._message, self.view, self.call)

    def __getattr__(self, machine: str) -> Machine | None:
        """Each instance in `focus` is also an attribute, under its chart's name."""
        if machine not in vars(self).get("focus", ()):
            raise AttributeError(f"'Turn' object has no attribute {machine!r}")
        key = self.focus[machine]
        return None if key is None else self.runtime.machine(machine, self.subject, key)

    @contextmanager
    def view(self) -> Iterator[Offer]:
        """Read the subject and the turn as they are now. Send nothing inside the block."""
        with self._lock, self.runtime.store.reading() as transaction:
            # One that met an error is not kept.
            journal, self._kept = self._kept, None
            if journal and journal.subject.resume(transaction, self._at or self.runtime.now()):
                journal.reread_lines()
            else:
                journal = self._journal(transaction)
            yield Offer(journal.subject, journal, self._parts, self.focus)
            self._kept = journal

    # What a model is given

    @property
    def prompt(self) -> str:
        """The section to add to the system prompt of a model that has `tools`."""
        return self.instructions + self.situation

    @property
    def instructions(self) -> str:
        """The start of `prompt`, which is the same in every turn."""
        return write_instructions(self._parts)

    @property
    def situation(self) -> str:
        """The rest of `prompt`: how things stand."""
        for part in self._parts:
            part.prepare()
        with self.view() as offer:
            return write_situation(offer)

    @property
    def reading(self) -> Reading:
        """In place of `prompt` and `tools`: one request that asks a model what the user did."""
        return self.reader.reading()

    full_reading = reading

    @property
    def tools(self) -> list[Schema]:
        """The `name`, `description` and `parameters` of each event that applies now. A call may change them."""
        of_packs = [tool for part in self._parts for tool in part.tools()]
        with self.view() as offer:
            return offer.tools() + of_packs

    @property
    def strict_tools(self) -> list[Schema]:
        """`tools` in the form that a provider can enforce. `call` takes arguments in either form."""
        return [in_strict_form(tool) for tool in self.tools]

    @property
    def openai_tools(self) -> list[Schema]:
        return [for_openai(tool) for tool in self.tools]

    @property
    def anthropic_tools(self) -> list[Schema]:
        return [for_anthropic(tool) for tool in self.tools]

    @property
    def brief(self) -> str:
        """After `finish`: how a model should write its reply, which goes out ahead of what the charts say."""
        effects = [each.effect for each in self.reply().standing]
        says = [each for each in effects if isinstance(each, Say)]
        handoffs = [each.to for each in effects if isinstance(each, Handoff)]
        worded, following = [each for each in says if not each.text], [each for each in says if each.text]
        for part in self.reader.parts:
            part.prepare()
        with self.view() as offer:
            return write_brief(offer.subject, self.reader.parts, worded, following, handoffs)

    # What the model makes of it

    def report(self, answer: Answer) -> list[Result]:
        """Apply the answer to a reading, or None if there is none. What is malformed or unclear gives a `BadCall`."""
        with self._lock:
            return self.reader.report(answer)

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None, *, nth: int | None = None) -> Result:
        """Send a tool call; `arguments` may be the model's JSON text. A bad one gives a `BadCall` and never raises.

        Retrying a message is safe: calls that were already made return their first results, in order. A host that
        makes a new `Turn` for each call says with `nth` which use of the tool this is.
        """
        with self._lock:
            try:
                tool = tool_named(self.runtime.registry, name)
                fields = _fields(name, arguments, lenient=bool(tool and ignores_data(tool.kind)))
                for part in self._parts:
                    if result := part.call(name, fields):
                        return result
                if tool is None:
                    raise InvalidEvent(unknown("tool", name, (each["name"] for each in self.tools)))
                return self._call_any(tool, fields, nth)
            except (InvalidEvent, SnapshotError) as error:
                return BadCall.because(str(error), self.subject, name, self._at or self.runtime.now())

    # The reply

    def finish(self, *, bring_up: bool = True) -> list[Effect]:
        """Let each pack bring up what is due, store the reply, and return all of the turn's effects in order."""
        with self._lock:
            self.bring_up(urgent_only=not bring_up)
            return [each.effect for each in self._stored_reply(finished=True).standing]

    def bring_up(self, *, urgent_only: bool = False) -> None:
        """Send any notices, and what the packs have to add, unless the user has written again."""
        self.give_notices()
        with self.view() as offer:
            journal = offer.journal
            due = [
                part.bring_up(journal) for part in self._parts if part.urgent or not (urgent_only or journal.overtaken)
            ]
            requests = [
                self._request(journal, machine, key, self.runtime.registry.event(machine, event), event)
                for machine, key, event in filter(None, due)
            ]
        for request in requests:
            self.runtime.send(request)

    @property
    def brought_up(self) -> Result | None:
        """What `finish` added, which no tool call has shown to the model."""
        with self.view() as offer:
            added = (each for each in offer.journal.reported if each.id == self._message.prefix + each.event)
            return next((Result.of(each) for each in added if each.accepted), None)

    def reply(self) -> Reply:
        with self.view() as offer:
            return Reply(offer)

    @property
    def overtaken(self) -> bool:
        """Whether the user has written again. A draft of your own is then out of date: do not send it."""
        with self.view() as offer:
            return offer.journal.overtaken

    @property
    def outgoing(self) -> list[Outgoing]:
        """After `finish`: each bubble that is still to be sent, in order and with an `id`."""
        with self._lock:
            return self._stored_reply().outgoing()

    def said(self, text: str, *, at: datetime | None = None) -> None:
        """Record words of your own model that have reached the user, since a later yes may be an answer to them."""
        id = f"{self._burst[-1].seq}.{zlib.crc32((checked_text(text) or '').encode())}"
        store_words(self.runtime, self.subject, text, id, at or self._at)

    def delivered(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        """Confirm that these bubbles, or all, have reached the user. Only then can they be answered."""
        return self._report(ids, "arrived", at)

    def failed(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        """Report that these bubbles, or all that are left, could not be sent. They stay in `outgoing`."""
        return self._report(ids, "failed", at)

    def _report(self, ids: Ids | None, fate: Fate, at: datetime | None) -> list[Result]:
        with self._lock:
            reply = self._stored_reply(drop_stale=False)
            named = reply.named(ids)
            bubbles = [each for each in reply.bubbles if each.status != "dropped" or each.id in named]
            results = report(self.runtime, bubbles, named, fate, self._at if at is None else check_moment(at))
        self.runtime.erase_old_text()
        return results

    def _stored_reply(self, *, drop_stale: bool = True, finished: bool = False) -> Reply:
        """Bring the stored bubbles into line with what the charts have said."""
        reply = self.reply()
        new, stale = reply.missing(to_micros(self._at or self.runtime.now())), reply.stale() if drop_stale else []
        finished = finished and reply.message.status == "open"
        if not (new or stale or finished):
            return reply
        with self.runtime.store.writing() as transaction:
            reply.store(transaction, new, stale)
            if finished:
                transaction.update_line(attrs.evolve(reply.message, status="answered"), "status")
        return self.reply() if new or stale else reply

    def give_notices(self) -> None:
        """Have the reply tell the user of any change that was made by default."""
        with self.view() as offer:
            if not offer.subject.profile.notices or offer.journal.overtaken:
                return
            request = self._request(offer.journal, SubjectChart.machine, "", GiveNotices(), "give_notices")
        self.runtime.send(request)

    def _journal(self, transaction: Transaction) -> Journal:
        view = self.runtime.engine.session(transaction, self.subject, self._at or self.runtime.now())
        journal = Journal(view, self._burst)
        view.about = UserMessage(journal.written)
        return journal

    def _request(self, journal: Journal, machine: str, key: str, event: Any, name: str) -> Request:
        """Make the request for an event that reports on this message."""
        id, about = self._message.prefix + name, journal.evidence(machine, key, event)
        return Request(self.subject, machine, key, event, id, self._at, turn=journal.message.seq, **about)

    def _call_any(self, tool: Tool, fields: Mapping[str, Any], nth: int | None) -> Result:
        """An event that several charts share, such as a crisis, goes to the first of them that is not broken."""
        shared = any(tool.kind in part.shared_events for part in self._parts)
        spare = [each for each, _ in self.runtime.registry.listeners(tool.kind) if shared and not each.chart.keyed]
        *first, last = dict.fromkeys([tool.outline, *spare])
        for outline in first:
            try:
                return self._call(attrs.evolve(tool, outline=outline), fields, nth)
            except (ChartError, SnapshotError) as error:
                log.error("%s cannot take %s: %s", outline.name, tool.name, gist(error))
        return self._call(attrs.evolve(tool, outline=last) if first else tool, fields, nth)

    def _call(self, tool: Tool, fields: Mapping[str, Any], nth: int | None) -> Result:
        with self.view() as offer:
            journal = offer.journal
            named, event = tool.read(fields, offer.subject.zone)
            key = offer.key_for(tool, named)
            made = self._calls[tool.name, key]
            nth = nth or (made.index(event) if event in made else len(made)) + 1
            use = f"/{tool.name}/{nth}/"
            tries = [each for each in journal.reported if each.key == key and use in (each.id or "")]
            # A refusal does not use the call up: the model may correct it, or make it again after a change.
            last = tries[-1] if tries else None
            if last and (last.accepted or (last.data == to_plain(event) and last is journal.since[-1])):
                result: Result | Request = Result.of(last, duplicate=True)
            elif obstacle := offer.obstacle(tool, offer.subject.instance(tool.machine, key)):
                raise InvalidEvent(f"{tool.name} does not apply: {obstacle}")
            else:
                result = self._request(journal, tool.machine, key, event, f"{tool.name}/{nth}/{len(tries) + 1}")
        if isinstance(result, Request):
            result = self._send(result)
        if result.accepted and event not in made:
            made.append(event)
        return result

    def _send(self, request: Request) -> Result:
        try:
            return self.runtime.send(request)
        except InvalidEvent:
            # The same message is being handled elsewhere at this moment, in other words, and that call came first.
            with self.runtime.store.reading() as transaction:
                first = transaction.entry_with_id(self.subject, request.machine, request.key, request.id or "")
            if first is None:
                raise
            return Result.of(first, duplicate=True)


def _fields(name: object, arguments: object, *, lenient: bool) -> dict[str, Any]:
    """Read a call's arguments. `lenient` is for an event such as a crisis, which no stray argument may hold up."""
    try:
        if isinstance(arguments, str | bytes):
            arguments = read_json(arguments, label=str(name)[:64]) if arguments.strip() else None
        if not isinstance(arguments, Mapping | None):
            raise InvalidEvent(f"{name!s:.64}: the arguments must be a JSON object, not {type(arguments).__name__}")
    except InvalidEvent:
        if lenient:
            return {}
        raise
    return dict(arguments or {})

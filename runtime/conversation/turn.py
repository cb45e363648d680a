"""A turn: store the message, let the model report on it, compose the reply, confirm what went out."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Self

import attrs

from turnchart.machines.core.codec import ignores_data, read_json, to_plain
from turnchart.machines.core.effects import Effect
from turnchart.machines.core.notices import GiveNotices
from turnchart.machines.core.subject_chart import SubjectChart
from turnchart.machines.core.times import check_moment
from turnchart.machines.errors import ChartError, InvalidEvent, SnapshotError, unknown
from turnchart.runtime.conversation import offer, verdict
from turnchart.runtime.conversation.delivery.receipts import report
from turnchart.runtime.conversation.plain_reader import read_plainly
from turnchart.runtime.conversation.prompt import write_brief, write_instructions, write_situation
from turnchart.runtime.conversation.questions import ClosedQuestion, questions_of
from turnchart.runtime.conversation.reading import Reading, write_reading
from turnchart.runtime.conversation.record import (
    add_details,
    checked_text,
    find_message,
    store_message,
    store_words,
    update_lines,
    with_text,
)
from turnchart.runtime.conversation.reply import Ids, Outgoing, Reply
from turnchart.runtime.conversation.schema import Schema, strict
from turnchart.runtime.conversation.tool_results import BadCall
from turnchart.runtime.conversation.tools import ProviderTools, Tool, tool_named
from turnchart.runtime.conversation.view import TurnView
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.machine import Machine
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import gist, log
from turnchart.store.records import Fate, Line


class NoSuchTurn(InvalidEvent):
    """No message has been stored under that id."""


class Turn(ProviderTools):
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
        message, duplicate = store_message(runtime, subject, id, at, text)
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
        return cls.__new__(cls)._load(runtime, burst, at, duplicate)

    def _load(self, runtime: BaseRuntime, burst: Sequence[Line], at: datetime | None, duplicate: bool) -> Self:
        self.runtime, self.subject, self.id = runtime, burst[-1].subject, burst[-1].id
        self.duplicate = duplicate
        """Whether a message with this id and text had been stored before."""
        self.view = TurnView(runtime, burst, None if at is None else check_moment(at))
        """How things stood when the turn last looked."""
        self.text, self.focus = self.view.text, self.view.focus
        self._lock = threading.Lock()
        self._calls: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
        return self

    def __getattr__(self, machine: str) -> Machine | None:
        """Each instance in `focus` is also an attribute, under its chart's name."""
        if machine not in vars(self).get("focus", ()):
            raise AttributeError(f"'Turn' object has no attribute {machine!r}")
        return self.runtime.machine(machine, self.subject, self.focus[machine]) if self.focus[machine] else None

    def refresh(self) -> TurnView:
        """Read the subject and the turn as they are now."""
        self.view = view = TurnView(self.runtime, self.view.burst, self.view.at, self.view)
        return view

    # What a model is given

    @property
    def prompt(self) -> str:
        """The section to add to the system prompt of a model that has `tools`."""
        return self.instructions + self.situation

    @property
    def instructions(self) -> str:
        """The start of `prompt`, which is the same in every turn."""
        return write_instructions(self.view)

    @property
    def situation(self) -> str:
        """The rest of `prompt`: how things stand."""
        return write_situation(self.refresh())

    @property
    def reading(self) -> Reading:
        """In place of `prompt` and `tools`: one request that asks a model what the user did.

        Its questions are stored, so that any process can judge the answer against them.
        """
        questions = questions_of(view := self.refresh())
        add_details(self.runtime, [view.stored], questions=[each.to_dict() for each in questions])
        return write_reading(view, questions, settled=read_plainly(view) is not None)

    full_reading = reading

    @property
    def tools(self) -> list[Schema]:
        """The `name`, `description` and `parameters` of each event that applies now. A call may change them."""
        return offer.offered_tools(self.refresh()) + [tool for part in self.view.parts for tool in part.tools()]

    @property
    def strict_tools(self) -> list[Schema]:
        """`tools` in the form that a provider can enforce. `call` takes arguments in either form."""
        return [tool | {"parameters": strict(tool["parameters"]), "strict": True} for tool in self.tools]

    @property
    def brief(self) -> str:
        """After `finish`: how a model should write its reply, which goes out ahead of what the charts say."""
        reply = self.reply()
        says = reply.says.values()
        worded, following = [each for each in says if not each.text], [each for each in says if each.text]
        return write_brief(reply.view.subject, reply.view.parts, worded, following, reply.roles)

    # What the model makes of it

    def report(self, answer: verdict.Answer) -> list[Result]:
        """Apply the answer to a reading, or None if there is none. What is malformed or unclear gives a `BadCall`."""
        view = self.refresh()
        if answer is None and (call := read_plainly(view)):
            return verdict.apply(view, verdict.of_plain_words(view, call), self.call)
        asked = [ClosedQuestion.from_dict(each) for each in view.stored.details.get("questions", ())]
        return verdict.apply(view, verdict.judge(view, asked or questions_of(view), answer), self.call)

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None, *, nth: int | None = None) -> Result:
        """Send a tool call; `arguments` may be the model's JSON text. A bad one gives a `BadCall` and never raises.

        Retrying a message is safe: calls that were already made return their first results, in order. A host that
        makes a new `Turn` for each call says with `nth` which use of the tool this is.
        """
        try:
            tool = tool_named(self.runtime.registry, name)
            fields = _fields(name, arguments, lenient=bool(tool and ignores_data(tool.kind)))
            for part in self.view.parts:
                if isinstance(result := part.call(self.view, name, fields), Result):
                    return result
            if tool is None:
                raise InvalidEvent(unknown("tool", name, (each["name"] for each in self.tools)))
            with self._lock:
                return self._call_any(tool, fields, nth)
        except (InvalidEvent, SnapshotError) as error:
            return BadCall.because(str(error), self.view.subject, name)

    def _call_any(self, tool: Tool, fields: Mapping[str, Any], nth: int | None) -> Result:
        """Send an event that several charts share, such as a crisis, to the first of them that is not broken."""
        takers = self.runtime.registry.listeners(tool.kind) if tool.shared else ()
        for spare in [each for each, _ in takers if each is not tool.outline and not each.chart.keyed]:
            try:
                return self._call(tool, fields, nth)
            except (ChartError, SnapshotError) as error:
                log.error("%s cannot take %s: %s", tool.machine, tool.name, gist(error))
                tool = attrs.evolve(tool, outline=spare)
        return self._call(tool, fields, nth)

    def _call(self, tool: Tool, fields: Mapping[str, Any], nth: int | None) -> Result:
        view = self.refresh()
        named, event = tool.read(fields, view.subject.zone)
        key = offer.key_for(view, tool, named)
        made = self._calls[tool.name, key]
        use = f"{tool.name}/{nth or (made.index(event) if event in made else len(made)) + 1}/"
        tries = [each for each in view.reported if each.key == key and (each.id or "").startswith(view.prefix + use)]
        # A refusal does not use the call up: the model may correct it, or make it again after a change. But one
        # that asked the user to confirm is not made again, or they would be asked twice.
        last = tries[-1] if tries else None
        if last and (last.accepted or (last.data == to_plain(event) and (last.effects or last is view.since[-1]))):
            result = Result.of(last, duplicate=True)
        elif obstacle := offer.obstacle(view, tool, view.subject.instance(tool.machine, key)):
            raise InvalidEvent(f"{tool.name} does not apply: {obstacle}")
        else:
            request = view.request(tool.machine, key, event, f"{use}{len(tries) + 1}")
            try:
                result = self.runtime.send(request)
            except InvalidEvent:
                # The same message may be being handled elsewhere, in other words. Then that call came first.
                if not (first := view.ledger.entry_with_id(self.subject, tool.machine, key, request.id)):
                    raise
                result = Result.of(first, duplicate=True)
        if result.accepted and event not in made:
            made.append(event)
        return result

    # The reply

    def finish(self, *, bring_up: bool = True) -> list[Effect]:
        """Let each pack bring up what is due, store the reply, and return all of the turn's effects in order."""
        self.bring_up(urgent_only=not bring_up)
        reply = self._stored_reply(Reply(self.view))
        if reply.view.stored.status == "open":
            update_lines(self.runtime, [reply.view.stored], status="answered")
        return [each.effect for each in reply.standing]

    def bring_up(self, *, urgent_only: bool = False) -> None:
        """Tell of any change made by default, and send what the packs add, unless the user has written again."""
        view = self.refresh()
        if view.subject.profile.notices and (not view.overtaken or Reply(view).missing()):
            self.runtime.send(view.request(SubjectChart.machine, "", GiveNotices(), "give_notices"))
            view = self.refresh()
        due = [part.bring_up(view) for part in view.parts if part.urgent or not (urgent_only or view.overtaken)]
        for machine, key, event in filter(None, due):
            self.runtime.send(view.request(machine, key, self.runtime.registry.event(machine, event), event))
            self.refresh()

    @property
    def brought_up(self) -> Result | None:
        """What `finish` added, which no tool call has shown to the model."""
        return self.refresh().brought_up

    @property
    def overtaken(self) -> bool:
        """Whether the user has written again. A draft of your own is then out of date: do not send it."""
        return self.refresh().overtaken

    def reply(self) -> Reply:
        return Reply(self.refresh())

    @property
    def outgoing(self) -> list[Outgoing]:
        """After `finish`: each bubble that is still to be sent, in order and with an `id`."""
        return self._stored_reply(self.reply()).outgoing()

    def said(self, text: str, *, at: datetime | None = None) -> None:
        """Record words of your own model that have reached the user, since a later yes may be an answer to them."""
        id = f"{self.view.message.seq}.{zlib.crc32((checked_text(text) or '').encode())}"
        store_words(self.runtime, self.subject, text, id, at or self.view.at)

    def delivered(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        """Confirm that these bubbles, or all, have reached the user. Only then can they be answered."""
        return self._confirm(ids, "arrived", at)

    def failed(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        """Report that these bubbles, or all that are left, could not be sent. They stay in `outgoing`."""
        return self._confirm(ids, "failed", at)

    def _confirm(self, ids: Ids | None, fate: Fate, at: datetime | None) -> list[Result]:
        reply = self._stored_reply(self.reply(), drop_stale=False)
        named = reply.named(ids)
        bubbles = [each for each in reply.bubbles if each.status != "dropped" or each.id in named]
        results = report(self.runtime, bubbles, named, fate, self.view.at if at is None else check_moment(at))
        self.runtime.erase_old_text()
        return results

    def _stored_reply(self, reply: Reply, *, drop_stale: bool = True) -> Reply:
        """Bring the stored bubbles into line with what the charts have said."""
        new, stale = reply.missing(), reply.stale() if drop_stale else []
        if not (new or stale):
            return reply
        with self.runtime.store.writing() as transaction:
            reply.store(transaction, new, stale)
        return self.reply()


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

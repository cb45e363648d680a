"""A turn: count the message, let the model report on it, bring up what is pending, confirm what went out."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import attrs

from turnchart.machines.core.codec import check_name, ignores_data, read_json, to_plain
from turnchart.machines.core.effects import Effect, Handoff, Say
from turnchart.machines.core.times import check_moment
from turnchart.machines.errors import InvalidEvent, SnapshotError, unknown
from turnchart.runtime.conversation.answers import BadCall
from turnchart.runtime.conversation.brief import write_brief
from turnchart.runtime.conversation.journal import MESSAGE, Journal, prefix_of
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.part import Message, Spoken, TurnPart, parts_of
from turnchart.runtime.conversation.prompt import write_instructions, write_situation
from turnchart.runtime.conversation.reader import Reader
from turnchart.runtime.conversation.reading import Reading
from turnchart.runtime.conversation.reporting import Answer
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.conversation.sending import Ids, Outgoing, Reply
from turnchart.runtime.conversation.tools import Tool, for_anthropic, for_openai, in_strict_form, tool_named
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.machine import Machine
from turnchart.runtime.engine.result import Request, Result
from turnchart.store.records import Entry


class Turn:
    """One user message. No transaction stays open between its methods, and under the same `id` each counts once."""

    def __init__(
        self,
        runtime: BaseRuntime,
        subject: str,
        *,
        id: str | None = None,
        at: datetime | None = None,
        text: str | None = None,
    ) -> None:
        if not isinstance(text, str | None):
            raise InvalidEvent(f"text: expected the user's message as text, got {type(text).__name__}")
        self.runtime, self.subject = runtime, check_name("subject", subject)
        self.id = uuid.uuid4().hex if id is None else check_name("id", id)
        self.duplicate = False
        """Whether a turn with this id had begun before."""
        self.brought_up: Result | None = None
        """What `finish` added, which no tool call has shown to the model."""
        self._at = None if at is None else check_moment(at)
        self._prefix = prefix_of(self.id)
        message = Message(subject, text or "", self._at, self._prefix)
        self._parts = [part(runtime, message) for part in parts_of(runtime.registry)]
        self._text, self._reader = text, Reader(runtime, message, self._offer, self.call)
        self.model_parts = self._reader.parts
        self._lock = threading.RLock()
        self._results: dict[int, Result] = {}
        self._calls: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
        self._kept: dict[str, Offer] = {}
        self._first = self._count_message()
        if steering := [part for part in self._parts if part.steers]:
            with self._offer() as offer:
                for part in steering:
                    part.focus = part.choose_focus(offer.subject, offer.journal)

    @classmethod
    def resume(
        cls, runtime: BaseRuntime, subject: str, id: str, *, at: datetime | None = None, text: str | None = None
    ) -> "Turn":
        """Carry on with a turn that another process began. A mistyped id is an error, not another message.

        The message is not stored, so give its `text` again: `reading` shows it, and `report` checks a yes against it.
        """
        message, first = runtime.registry.message(), prefix_of(check_name("id", id)) + MESSAGE
        with runtime.view(check_name("subject", subject)) as view:
            if not view.ledger.entry_with_id(subject, message[0], "", first):
                raise InvalidEvent(f"subject {subject!r} has no turn with the id {id!r}: start it first")
        return cls(runtime, subject, id=id, at=at, text=text)

    @property
    def focus(self) -> dict[str, str | None]:
        """For each chart that a pack steers, the key of the one instance that this turn attends to."""
        return {part.steers: part.focus for part in self._parts if part.steers}

    def __getattr__(self, machine: str) -> Machine | None:
        """Each of those instances is also an attribute, under its chart's name."""
        if machine.startswith("_") or machine not in self.focus:
            raise AttributeError(f"'Turn' object has no attribute {machine!r}")
        key = self.focus[machine]
        return None if key is None else self.runtime.machine(machine, self.subject, key)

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
        with self._offer() as offer:
            return write_situation(offer)

    @property
    def reading(self) -> Reading:
        """In place of `prompt` and `tools`: one request that asks a model what the user did."""
        return self._reader.reading(self._text, full=False)

    @property
    def full_reading(self) -> Reading:
        """A longer `reading` for a capable model, with optional fields and the events that need its judgement."""
        return self._reader.reading(self._text, full=True)

    def report(self, answer: Answer) -> list[Result]:
        """Apply the answer to a reading, as JSON text or a mapping. What is malformed or unclear gives a `BadCall`."""
        with self._lock:
            return self._reader.report(answer)

    @property
    def brief(self) -> str:
        """After `finish`: how a model should write its reply, which goes out ahead of what the charts say."""
        effects = [effect for _, each in self._spoken() for effect in each]
        says = [each for each in effects if isinstance(each, Say)]
        handoffs = [each.to for each in effects if isinstance(each, Handoff)]
        worded, following = [each for each in says if not each.text], [each for each in says if each.text]
        return write_brief(
            self.runtime, self.subject, self.model_parts, worded=worded, following=following, handoffs=handoffs
        )

    @property
    def tools(self) -> list[Schema]:
        """The `name`, `description` and `parameters` of each event that applies now. A call may change them."""
        of_packs = [tool for part in self._parts for tool in part.tools()]
        with self._offer() as offer:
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

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None, *, nth: int | None = None) -> Result:
        """Send a tool call; `arguments` may be the model's JSON text. A bad one gives a `BadCall` and never raises.

        A retry's first call of a tool stands for the first call that was stored, whatever its words, its second for
        the second, and so on. A host that makes a new `Turn` for each call does that counting itself, with `nth`.
        """
        with self._lock:
            try:
                tool = tool_named(self.runtime.registry, name)
                fields = {} if tool and ignores_data(tool.kind) else _fields(name, arguments)
                for part in self._parts:
                    if result := part.call(name, fields):
                        return self._keep(result)
                return self._call(self._tool(name), fields, nth)
            except (InvalidEvent, SnapshotError) as error:
                return BadCall.because(str(error), self.subject, name, self._at or self.runtime.now())

    def finish(self) -> list[Effect]:
        """Let each pack bring up what is due, and return all of the turn's effects in order."""
        with self._lock:
            adding = [(part, part.steers, part.adds) for part in self._parts if part.steers and part.adds]
            for part, machine, event in adding:
                if part.focus is not None and self._will_add(part):
                    instance = self.runtime.machine(machine, self.subject, part.focus)
                    self._keep(instance.send(event, id=self._prefix + event, at=self._at))
            spoken, added = self._spoken(), [(machine, event) for _, machine, event in adding]
            self.brought_up = next((each for each, _ in spoken if (each.machine, each.event) in added), None)
            return [effect for _, effects in spoken for effect in effects]

    @property
    def outgoing(self) -> list[Outgoing]:
        """After `finish`: each `say` that is not yet confirmed as delivered, in order and with an `id`."""
        with self._lock:
            return self._reply().outgoing()

    def delivered(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        """Confirm that these bubbles, or all, have reached the user. Only then can they be answered."""
        with self._lock:
            return self._reply().delivered(ids, self._at if at is None else check_moment(at))

    def failed(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        """Report that these bubbles, or all that are left, could not be sent. They stay in `outgoing`."""
        with self._lock:
            return self._reply().failed(ids, self._at if at is None else check_moment(at))

    def _reply(self) -> Reply:
        return Reply(self.runtime, self.subject, self._spoken())

    @contextmanager
    def _offer(self) -> Iterator[Offer]:
        with self.runtime.store.reading() as transaction:
            at = self._at or self.runtime.now()
            # Taken out while it is in use, so that no other thread shares it, and one that met an error is not kept.
            offer = self._kept.pop("offer", None)
            if not (offer and offer.subject.resume(transaction, at)):
                view = self.runtime.engine.session(transaction, self.subject, at)
                offer = Offer(view, Journal.read(view, self._prefix, self._first), self._parts)
                view.message = offer.journal.written
            yield offer
            self._kept["offer"] = offer

    def _will_add(self, part: TurnPart) -> bool:
        with self._offer() as offer:
            return part.will_add(offer.subject, offer.journal)

    def _count_message(self) -> int:
        """Returns where the turn begins in the log. Sending runs the connectors and fires the overdue timers."""
        machine, event = self.runtime.registry.message()
        request = Request(self.subject, machine, "", event, self._prefix + MESSAGE, self._at, opens_turn=True)
        result = self.runtime.send(request)
        self.duplicate = result.duplicate
        return self._keep(result).seq

    def _tool(self, name: object) -> Tool:
        if (tool := tool_named(self.runtime.registry, name)) is None:
            raise InvalidEvent(unknown("tool", name, (each["name"] for each in self.tools)))
        return tool

    def _call(self, tool: Tool, fields: Mapping[str, Any], nth: int | None) -> Result:
        with self._offer() as offer:
            named, event = tool.read(fields, offer.subject.zone)
            key = offer.key_for(tool, named)
            obstacle = offer.obstacle(tool, offer.subject.instance(tool.machine, key))
        made = self._calls[tool.name, key]
        if any(part.counts_once(tool.machine, tool.info.name) for part in self._parts):
            nth = 1
        elif nth is None:
            nth = made.index(event) + 1 if event in made else len(made) + 1
        stem = f"{self._prefix}{tool.name}/{nth}/"
        own = [each for each in offer.journal.own if each.key == key]
        tries = [each for each in own if (each.id or "").startswith(stem)]
        # A refusal does not use the call up: the model may correct it, or make it again once something has changed.
        if tries and (
            tries[-1].accepted or (tries[-1].data == to_plain(event) and tries[-1] is offer.journal.since[-1])
        ):
            result = attrs.evolve(self._result(tries[-1]), duplicate=True)
        elif obstacle:
            raise InvalidEvent(f"{tool.name} does not apply: {obstacle}")
        else:
            address, written = (self.subject, tool.machine, key), offer.journal.written
            about: dict[str, Any] = {"same_message": True, "written": written.at, "message_seq": written.seq}
            result = self._send(Request(*address, event, f"{stem}{len(tries) + 1}", self._at, **about))
        if result.accepted and event not in made:
            made.append(event)
        return result

    def _send(self, request: Request) -> Result:
        try:
            return self._keep(self.runtime.send(request))
        except InvalidEvent:
            # The same message is being handled elsewhere at this moment, in other words, and that call came first.
            with self.runtime.view(self.subject) as view:
                first = view.ledger.entry_with_id(self.subject, request.machine, request.key, request.id or "")
            if first is None:
                raise
            return attrs.evolve(self._result(first), duplicate=True)

    def _keep(self, result: Result) -> Result:
        self._results.setdefault(result.seq, result)
        return result

    def _result(self, entry: Entry) -> Result:
        """An earlier attempt's result. Sending it again lets a connector fold its own answer into it."""
        if entry.seq not in self._results:
            result = Result.of(entry, duplicate=True)
            if self.runtime.connectors and any(effect.channel == "file" for effect in result.effects):
                machine = self.runtime.machine(entry.machine, self.subject, entry.key or None)
                result = machine.send(entry.event, entry.data, id=entry.id, at=self._at)
            self._keep(result)
        return self._results[entry.seq]

    def _spoken(self) -> Spoken:
        with self._offer() as offer:
            journal = offer.journal
        results = [self._result(entry) for entry in journal.own if entry.accepted]
        spoken = [(result, list(result.effects)) for result in results]
        for part in self._parts:
            spoken = part.edit_reply(journal, spoken)
        return spoken


def _fields(name: object, arguments: object) -> Mapping[str, Any]:
    if isinstance(arguments, str | bytes):
        arguments = read_json(arguments, label=str(name)[:64]) if arguments.strip() else None
    if not isinstance(arguments, Mapping | None):
        raise InvalidEvent(f"{name!s:.64}: the arguments must be a JSON object, not {type(arguments).__name__}")
    return arguments or {}

"""A pack's part in a turn. Left as it is, it changes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar

import attrs

from turnchart.machines.core.effects import Effect
from turnchart.machines.core.instance import Instance
from turnchart.runtime.conversation.journal import Journal
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject

Spoken = list[tuple[Result, list[Effect]]]
"""A turn's accepted results, each with those of its effects that still stand."""


@attrs.frozen
class Message:
    """The user's message that a turn is about."""

    subject: str
    text: str
    at: datetime | None
    """When it was written, if the host said."""
    prefix: str
    """What the id of each of the turn's events starts with."""


class TurnPart:
    """One is made for each turn. A method that is given a `Subject` runs inside a view, and must send nothing."""

    steers: ClassVar[str | None] = None
    """A keyed chart of which it picks one instance as the turn's `focus`, and which it describes to the model."""
    adds: ClassVar[str | None] = None
    """The event that `finish` may send to that instance."""
    shared_events: ClassVar[Sequence[type]] = ()
    """Events that are one tool, under their own name, however many charts accept them."""
    toolless: ClassVar[Sequence[str]] = ()
    """Charts whose events are not tools, because it offers its own for them."""
    instructions: ClassVar[str] = ""
    """For the model, the same in every turn."""

    def __init__(self, runtime: BaseRuntime, message: Message) -> None:
        self.runtime, self.message = runtime, message
        self.focus: str | None = None

    @classmethod
    def applies(cls, registry: Registry) -> bool:
        """False if the charts that it is about have been left out, or replaced by others of the same name."""
        return True

    def choose_focus(self, subject: Subject, journal: Journal) -> str | None:
        """Asked once, when the message has been counted."""
        return None

    # The prompt

    def prepare(self) -> None:
        """Read, outside any view, what the prompt will need."""

    def situation(self, subject: Subject) -> Iterator[str]:
        """Lines for the list of how things stand."""
        return iter(())

    def sections(self, subject: Subject) -> Iterator[str]:
        """Whole sections, each with its heading."""
        return iter(())

    # The tools

    def candidates(self, subject: Subject, event: str) -> list[Instance]:
        """The instances of the chart that it steers which a tool may be about."""
        return []

    def hides(self, subject: Subject, machine: str, event: str) -> bool:
        """Whether to leave a tool off the list, though its chart would take it."""
        return False

    def obstacle(self, journal: Journal, instance: Instance, event: str) -> str | None:
        """Why this message cannot mean an event, whatever the chart would say."""
        return None

    def counts_once(self, machine: str, event: str) -> bool:
        """Whether a second call of a tool in one turn repeats the first, whatever its arguments."""
        return False

    def tools(self) -> list[Schema]:
        """Tools of its own that apply now."""
        return []

    def call(self, name: object, fields: Mapping[str, Any]) -> Result | None:
        """None if the tool is not its own."""
        return None

    # The reply

    def will_add(self, subject: Subject, journal: Journal) -> bool:
        """Whether `finish` is to send `adds`."""
        return False

    def edit_reply(self, journal: Journal, spoken: Spoken) -> Spoken:
        """Take out what should no longer be said."""
        return spoken


def parts_of(registry: Registry) -> list[type[TurnPart]]:
    return [part for part in registry.parts("turn") if part.applies(registry)]

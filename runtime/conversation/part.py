"""What a pack can add to a turn."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, ClassVar

import attrs

from turnchart.machines.core.instance import Instance
from turnchart.runtime.conversation.journal import Journal, Yielded
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject


@attrs.frozen
class Message:
    """The user's message that a turn is about."""

    subject: str
    text: str
    at: datetime | None
    """When it was written, if the host said."""
    prefix: str
    """Begin an event's id with this, and the event counts once however often the turn is retried."""


class TurnPart:
    """One is made for each turn, and the default adds nothing.

    A method that is given a `Subject` or a `Journal` runs inside a view, and must send nothing.
    """

    shared_events: ClassVar[Sequence[type]] = ()
    """Events that are one tool, under their own name, however many charts accept them."""
    toolless: ClassVar[Sequence[str]] = ()
    """Charts whose events are not tools, because it offers its own for them."""
    urgent: ClassVar[bool] = False
    """Whether its `bring_up` runs even in a turn that is overtaken, or in which nothing is to be brought up."""
    instructions: ClassVar[str] = ""
    """For the model, the same in every turn."""

    def __init__(self, runtime: BaseRuntime, message: Message) -> None:
        self.runtime, self.message = runtime, message

    @classmethod
    def applies(cls, registry: Registry) -> bool:
        """False if the charts that it is about have been left out, or replaced by others of the same name."""
        return True

    def focus(self, journal: Journal) -> dict[str, str | None]:
        """Pick, for a keyed chart, the one instance that the turn attends to. It is asked once."""
        return {}

    def prepare(self) -> None:
        """Read, outside any view, what the prompt will need."""

    def sections(self, subject: Subject) -> Iterator[str]:
        """Yield paragraphs for the prompt, which follow its list of how things stand."""
        return iter(())

    def tools(self) -> list[Schema]:
        """Return the tools of its own that apply now."""
        return []

    def call(self, name: object, fields: dict[str, Any]) -> Result | None:
        """Run a tool of its own. For any other, return None, having added any `fields` that it knows better."""
        return None

    def hides(self, journal: Journal, instance: Instance, event: str) -> bool:
        """Whether to leave an event off the model's list, though it could be sent."""
        return False

    def obstacle(self, journal: Journal, instance: Instance, event: str) -> str | None:
        """Return why this message cannot mean an event, whatever the chart would say."""
        return None

    def bring_up(self, journal: Journal) -> tuple[str, str, str] | None:
        """Return the machine, key and event to send once the user's own message has been served."""
        return None

    def withholds(self, journal: Journal, each: Yielded) -> bool:
        """Whether one of the turn's says or handoffs has been overtaken by what happened after it."""
        return False


def parts_of(registry: Registry) -> list[type[TurnPart]]:
    return [part for part in registry.parts("turn") if part.applies(registry)]

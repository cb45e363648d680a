"""What a pack can add to a turn."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, ClassVar

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.instance import Instance
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.conversation.questions import ClosedQuestion
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.conversation.view import LoggedEffect, TurnView
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject


class TurnPart:
    """One is made for each turn, and for each message that the agent sends first. The default changes nothing.

    Its methods are in the order of a turn. Override those that you need.
    """

    chart: ClassVar[type[BaseChart[Any]] | None] = None
    """The chart that it is about. If that is left out, or replaced by another of its name, so is this part."""
    shared_events: ClassVar[Sequence[type]] = ()
    """Events that are one tool, under their own name, however many charts accept them."""
    toolless: ClassVar[Sequence[str]] = ()
    """Charts whose events are not tools, because it offers its own for them."""
    urgent: ClassVar[bool] = False
    """Whether its `bring_up` runs even in a turn that is overtaken, or in which nothing is to be brought up."""
    instructions: ClassVar[str] = ""
    """For a model with tools, the same in every turn."""

    def __init__(self, runtime: BaseRuntime, subject: str, text: str | None, at: datetime | None) -> None:
        """`text` is what the user wrote, and `at` is when, if the host said."""
        self.runtime, self.subject, self.text, self.at = runtime, subject, text or "", at

    # What the message can mean

    def focus(self, view: TurnView) -> dict[str, str | None]:
        """Pick, for a keyed chart, the one instance that the turn attends to. It is asked once."""
        return {}

    def also_open(self, view: TurnView, machine: str, event: str) -> Sequence[Instance]:
        """Return the instances, beside the one in focus, to which a model is offered an event."""
        return ()

    def hides(self, view: TurnView, instance: Instance, event: str) -> bool:
        """Whether to leave an event off the model's list, though it could be sent."""
        return False

    def obstacle(self, view: TurnView, instance: Instance, event: str) -> str | None:
        """Return why this message cannot mean an event, whatever the chart would say."""
        return None

    # Reading it

    def read_plainly(self, view: TurnView, call: Call | None, guess: bool) -> Call | None:
        """Revise the built-in reader's `call`. `guess` says that there is no model to leave the message to."""
        return call

    def questions(self, view: TurnView, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        """Return the reading's questions, given those so far. Answers are applied in order, the urgent ones first."""
        return asked

    def sections(self, view: TurnView) -> Iterable[str]:
        """Return paragraphs for the prompt of a model with tools, which follow its list of how things stand."""
        return ()

    def tools(self) -> list[Schema]:
        """Return the tools of its own that apply now."""
        return []

    def call(self, view: TurnView, name: object, fields: dict[str, Any]) -> Result | None:
        """Run a tool of its own. For any other, return None, having added any `fields` that it knows better."""
        return None

    # The reply

    def bring_up(self, view: TurnView) -> tuple[str, str, str] | None:
        """Return the machine, key and event to send once the user's own message has been served."""
        return None

    def withholds(self, view: TurnView, each: LoggedEffect) -> bool:
        """Whether one of the turn's says or handoffs has been overtaken by what happened after it."""
        return False

    def advice(self, subject: Subject) -> Iterable[str]:
        """Return lines for the prompt of the model that writes."""
        return ()

    def faults(self, subject: Subject, draft: str, intent: str | None) -> Iterable[str]:
        """Return what the model must change before its draft can be sent, a sentence each."""
        return ()

    def help_line(self, subject: Subject, handoffs: Sequence[str]) -> str | None:
        """Return fixed words for a user who is in danger.

        They follow a reply that hands off, and stand in for one that nobody could word. While there are any, the
        model may ask as many questions as it needs.
        """
        return None

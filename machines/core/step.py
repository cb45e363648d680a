"""One event on one instance: what a chart may read, and what it leaves behind."""

from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from typing import Any, Protocol, TypeVar

import attrs

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.callbacks import Action, Refusal
from turnchart.machines.core.effects import Effect
from turnchart.machines.core.events import info_of
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.profile import Profile
from turnchart.machines.core.queries import Query
from turnchart.machines.core.questions import Moment, UserMessage

T = TypeVar("T")


class World(Protocol):
    """The rest of the subject, as a chart sees it."""

    now: datetime
    proactive: bool
    """Whether the event that started this send was not an answer to the user."""

    @property
    def moment(self) -> Moment:
        """`now`, with the log entry that is being made."""

    @property
    def written(self) -> Moment:
        """When the message that the event reports on was written. For any other event, `moment`."""

    @property
    def message(self) -> UserMessage:
        """That message, with what its words plainly are."""

    @property
    def policy(self) -> BasePolicy: ...

    @property
    def profile(self) -> Profile: ...

    @property
    def zone(self) -> tzinfo: ...

    @property
    def registry(self) -> Iterable[Outline]:
        """The charts that are loaded."""

    def peer(self, machine: str, key: str = "") -> Instance: ...

    def peers(self, machine: str, states: Sequence[str]) -> list[Instance]: ...

    def ask(self, query: Query[T], key: str = "") -> T: ...

    def ask_each(self, query: Query[T]) -> dict[str, T]: ...

    def talking(self) -> list[Instance]: ...

    def refusal(self, machine: str, event: Any, key: str = "") -> Refusal | None: ...


@attrs.frozen(slots=False)
class Tell:
    machine: str | None
    """None tells every other instance that the event would move."""
    key: str
    event: Any

    @property
    def label(self) -> str:
        """How an action declares it."""
        name = info_of(self.event).name
        return f"tell:{self.machine}.{name}" if self.machine else f"tell:{name}"


@attrs.define
class Step:
    world: World
    instance: Instance
    event: Any
    effects: list[Effect] = attrs.Factory(list)
    tells: list[Tell] = attrs.Factory(list)
    transitions: list[str] = attrs.Factory(list)
    guards: list[tuple[str, bool]] = attrs.Factory(list)
    refusal: Refusal | None = None
    passed_on: Refusal | None = None
    """The reason that the last guard gave for failing, if it gave its own."""
    report: Refusal | None = None
    """Something that the host should see although the event was accepted."""
    payload: Any = None
    """What guards and actions are given: `event`, or one that was raised while it is being taken."""
    action: Action | None = None
    """The one that is running."""
    yielded: list[tuple[Action | None, Effect | Tell]] = attrs.Factory(list)
    """Each effect and tell of its actions, with the action. None stands for a plain method."""

    def tell(self, tell: Tell) -> None:
        self.tells.append(tell)
        self.yielded.append((self.action, tell))

    def undeclared(self) -> list[str]:
        """Return a sentence for each thing that an action yielded without declaring it, which no diagram shows."""
        found = []
        for action, each in self.yielded:
            label = each.label
            if action is None:
                found.append(f'a method without @action yielded {label}: declare it with @action("{label}")')
            elif label not in action.effects and label.partition(":")[0] not in action.effects:
                found.append(f'{action.name} yielded {label}: add "{label}" to its @action(...)')
        return [f"in {self.instance.machine}, {each}" for each in dict.fromkeys(found)]

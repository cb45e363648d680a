"""A pack: charts, with all that they need of the runtime. Ours plug in through the same seams as anyone's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pkgutil import resolve_name
from typing import Any, Protocol

import attrs

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.profile import Profile
from turnchart.machines.core.step import World
from turnchart.machines.errors import InvalidSetting, unknown

Part = Callable[..., Any] | str | tuple[Callable[..., Any] | str, ...] | None
"""A class or a function, or its "module:name" so that it is imported only when needed, or several of those."""


class Logged(Protocol):
    """What a pack sees of a log entry."""

    @property
    def source(self) -> str: ...

    @property
    def effects(self) -> list[dict[str, Any]]: ...


class Conduct:
    """A pack's say in when the agent speaks first. By default it allows every message."""

    def skips(self, world: World, due: datetime, writing: bool) -> Refusal | None:
        """Return why a proactive timer must not fire now. `writing` says that a user's message is arriving."""

    def reason_to_cancel(self, world: World, user_wrote: bool) -> str | None:
        """Return why the waiting unprompted messages must go. It is asked when the user writes, and after events."""

    def reason_not_to_send(
        self, world: World, queued_at: datetime, now: datetime, since: Iterator[Logged]
    ) -> str | None:
        """Return why an unprompted message must not be sent now. `since` is what has been logged after it."""

    def is_on_hold(self, world: World) -> bool:
        """Say whether the agent may start nothing, even in a reply. A chart that waits for that to end is not stuck."""
        return False

    def reasons_for_silence(self, world: World) -> Iterator[str]:
        """Yield a sentence for each thing that keeps the agent quiet now, for `turnchart why`."""
        return iter(())


@attrs.frozen(kw_only=True, eq=False)
class Pack:
    name: str
    about: str = ""
    """What it runs, in a few words, for a model."""
    needs: Sequence[str] = ()
    """Packs that are loaded with it, and ahead of it."""
    charts: Sequence[type[BaseChart[Any]]] = ()
    spare_charts: Sequence[type[BaseChart[Any]]] = ()
    """Each is loaded only if no other chart accepts all of its events."""
    subject_chart: type[BaseChart[Any]] | None = None
    """A subclass of `SubjectChart` to take its place, with more events that concern the subject and no protocol."""
    left_out: Sequence[str] = ()
    """Charts that `without` took out. What the others tell them goes nowhere."""
    policy: type[BasePolicy] = BasePolicy
    profile: type[Profile] = Profile
    conduct: Conduct | None = None
    commands: Mapping[str, str] = attrs.Factory(dict)
    """From a command's name to its "module:function"."""
    skill: str = ""
    """Markdown for the skill that `turnchart init --skill` writes. `${subject}` stands for the user."""

    turn: Part = None
    """A `TurnPart`, for turns, readings and the `Agent`."""
    measures: Part = None
    """Takes what followed a labelled message, and gives figures for `turnchart eval`."""
    connector: Part = None
    """Takes the runtime and its `workspace`, and gives a `Connector` or None."""
    attention: Part = None
    """Takes the runtime and the time, and yields each `Need` that only a person can settle."""
    other_names: Part = None
    """Takes the runtime and those whom `forget` is erasing, and gives more subjects that hold what is theirs."""
    erase: Part = None
    """Takes the runtime and a subject, and removes what the pack keeps of them outside the database."""
    tools: Part = None
    """Takes the MCP server's `Toolbox`, and gives more tools for it."""
    properties: Part = None
    """`Properties` that bind every chart."""
    redaction: Part = None
    """What a redacted trace must keep for its charts to decide the same."""
    rehearsal: Part = None
    """A `Rehearsal`: sample data and scenarios for the studio's simulator."""
    actors: Part = None
    """An `Actors` class: who acts in `verify --system`, and what they were promised."""

    def without(self, *machines: str) -> "Pack":
        names = [chart.machine for chart in self.charts]
        for machine in set(machines) - {*names, *self.left_out}:
            raise InvalidSetting(f"the pack {self.name}: {unknown('chart', machine, names)}")
        kept = [chart for chart in self.charts if chart.machine not in machines]
        return attrs.evolve(self, charts=kept, left_out=(*self.left_out, *machines))

    def parts(self, seam: str) -> list[Any]:
        given = getattr(self, seam) or ()
        listed = given if isinstance(given, tuple) else [given]
        return [resolve_name(each) if isinstance(each, str) else each for each in listed]

"""The words in which a chart's hard rules are declared, for `turnchart verify`. See docs/verification.md."""

import copy
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, tzinfo
from typing import Any, ClassVar, Literal, Self, TypeVar

import attrs
from attrs.validators import in_

from turnchart.machines.companion.policy import Policy
from turnchart.machines.core.effects import Say
from turnchart.machines.core.events import Source

F = TypeVar("F", bound=Callable[..., bool])


@attrs.define
class Seen:
    """One event on one instance, as an onlooker sees it: what was sent, and what came of it."""

    machine: str
    key: str
    name: str
    event: Any
    source: Source
    accepted: bool
    rule: str | None
    """The rule that refused it."""
    effects: list[Any]
    labels: list[str]
    """Of its effects, as traces write them."""
    at: datetime
    """For a deadline, its due time."""
    due: datetime | None
    """When the timer that began this send was due, if one did."""
    told: bool
    """Whether another chart sent it."""
    whole: list[str]
    """The labels of the whole send's effects, with those of the instances told."""

    states: tuple[str, ...]
    data: Any
    alone: bool
    """`states` and `data` are as the whole send left them. This says that the instance took no other event in it."""
    talking: list[tuple[str, str]]
    """The (machine, key) of each instance that held the floor once the send was over."""

    policy: Policy
    zone: tzinfo
    crisis: bool = False
    """This and the next two are counted from the events so far, and not read from the charts."""
    messages: int = 0
    wrote_at: datetime | None = None

    @property
    def local(self) -> datetime:
        return self.at.astimezone(self.zone)

    @property
    def today(self) -> date:
        return self.local.date()

    @property
    def night(self) -> bool:
        # Worked out afresh: the charts' own test for quiet hours is among the things being checked.
        wall, start, end = self.local.time(), self.policy.quiet_from, self.policy.quiet_until
        return (start <= wall) + (wall < end) + (end < start) == 2

    @property
    def says(self) -> list[Say]:
        return [each for each in self.effects if each.type == "say"]

    @property
    def speaks_first(self) -> bool:
        return any(each.proactive for each in self.says)


@attrs.frozen
class Property:
    rule: str
    text: str
    on: tuple[str, ...]
    check: Callable[[Any, Seen], bool]


def always(rule: str, text: str, *, on: str | Sequence[str] = ()) -> Callable[[F], F]:
    """Declare a property: a method that takes a `Seen`, and returns whether all is well.

    `on` says when it is asked: an accepted event ("mood"), a refused one ("!mood") or an effect ("say",
    "say:close"). Another chart's has its name in front ("outreach.heartbeat"). By default, each accepted event.
    """

    def decorate(check: F) -> F:
        check.__property__ = Property(rule, text, (on,) if isinstance(on, str) else tuple(on), check)  # type: ignore[attr-defined]
        return check

    return decorate


@attrs.frozen
class Send:
    """An event that a search may send."""

    event: str
    """Its name; another chart's has that chart's name in front."""
    data: Mapping[str, Any] | Callable[[Any, datetime], Mapping[str, Any]] = attrs.Factory(dict)
    """Or a function of the instance's `Properties` and the local time."""
    key: str = attrs.field(default="", kw_only=True)
    when: Callable[[Any, datetime], object] | None = attrs.field(default=None, kw_only=True)
    """Send it only while this holds. It takes the same two."""


@attrs.frozen
class Search:
    """A finite set of events, tried in every order between jumps of the clock."""

    name: str
    events: Sequence[Send | str]
    setup: Sequence[Send | str] = ()
    """What happens first. A string such as "+1d" lets time pass."""
    start: str = "2026-03-02T10:00"
    waits: Sequence[str] = ()
    """Durations that a guard measures, as "4h" or the name of a policy setting. Each is a jump, and an age to tell."""
    calendar: Literal["week", "day"] | None = attrs.field(default="day", validator=in_(("week", "day", None)))
    """How much of the clock matters: the weekday and the hour, the hour alone, or neither."""
    profile: Sequence[str] = ()
    """Which of the profile's "messages", "wrote_at" and "marks" matter."""
    ignore: Sequence[str] = ()
    """Fields, at any depth of the data, that no decision here depends on; "timers" for due times; "*" for all."""
    downtime: bool = False
    """Whether to try timers that fire late, too."""
    steps: int = 3000
    """The most events and jumps to try. `--deep` multiplies it."""


class Properties:
    """One chart's properties, and what they need to remember. Each instance of the chart gets a copy.

    Declare what it remembers as attributes with defaults, and keep that up in `learn`.
    """

    machine: ClassVar[str]
    searches: ClassVar[Sequence[Search]] = ()
    together: ClassVar[Search | None] = None
    """Its part in the search of all the charts at once."""

    def __init__(self) -> None:
        for kind in reversed(type(self).__mro__):
            for name, value in vars(kind).items():
                behaviour = callable(value) or hasattr(value, "__get__")
                if not (name.startswith("_") or name in Properties.__annotations__ or behaviour):
                    setattr(self, name, copy.copy(value))

    def learn(self, seen: Seen) -> None:
        """Runs for each event that its instance accepted, after the properties have judged it."""

    def overhear(self, seen: Seen) -> None:
        """Runs for each event that another instance accepted."""

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = {
            name: copy.deepcopy(value) if type(value).__hash__ is None else value for name, value in vars(self).items()
        }
        return twin

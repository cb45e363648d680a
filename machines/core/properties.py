"""The words in which a chart's hard rules are declared, for `turnchart verify`. See docs/verification.md."""

import copy
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, ClassVar, Literal, Self, TypeVar

import attrs
from attrs.validators import in_

from turnchart.machines.core.base_policy import PacksPolicy
from turnchart.machines.core.effects import Say
from turnchart.machines.core.events import Source
from turnchart.machines.core.outline import Outline

F = TypeVar("F", bound=Callable[..., bool])

ANY = "*"
"""As a `machine`, every chart. In `on`, every event."""
REST = "rest"
"""The name of what an onlooker sees when a send or a jump of the clock is over."""
LONGEST_WAIT = timedelta(days=31)
"""What has not happened after being left alone for this long is taken never to happen."""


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

    policy: PacksPolicy
    zone: tzinfo
    messages: int = 0
    """This and the next are counted from the events so far, and not read from the charts."""
    wrote_at: datetime | None = None

    timers: Mapping[str, datetime] = attrs.field(factory=dict, kw_only=True)
    """The instance's due times, as the whole send left them."""
    skipped: bool = attrs.field(default=False, kw_only=True)
    """Whether it is a timer that a pack refused, and not the chart itself."""
    earlier: bool = attrs.field(default=False, kw_only=True)
    """Whether it reports on a message that came before it."""
    outline: Outline | None = attrs.field(default=None, kw_only=True)

    @property
    def local(self) -> datetime:
        return self.at.astimezone(self.zone)

    @property
    def today(self) -> date:
        return self.local.date()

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
    check: Callable[[Any, Any], bool]
    after: tuple[str, ...] = ()
    """If it is something that must happen: what makes it due."""
    within: str | None = None
    states: tuple[str, ...] = ()
    """The states that it names, so that a misspelt one is noticed."""


def always(rule: str, text: str, *, on: str | Sequence[str] = ()) -> Callable[[F], F]:
    """Declare a property: a method that takes a `Seen`, and returns whether all is well.

    `on` says when it is asked: an accepted event ("mood"), a refused one ("!mood") or an effect ("say",
    "say:close"). Another chart's has its name in front ("outreach.heartbeat"). By default, each accepted event.
    """
    return _declare(rule, text, on)


def eventually(
    rule: str, text: str, *, after: str | Sequence[str], within: str | None = None, on: str | Sequence[str] = ()
) -> Callable[[F], F]:
    """Declare something that must happen: a method that takes a `Seen`, and returns whether it now has.

    `after` names what makes it due, as `on` does. `within` is a duration, or a setting that is one. Without it, the
    thing must happen by itself once nothing more is sent.
    """
    if not after:
        raise ValueError("eventually needs the event or effect `after` which it is due")
    return _declare(rule, text, on, after=_names(after), within=within)


def keeps_timer(rule: str, text: str, *, state: str, timer: str) -> Callable[..., bool]:
    """A property that a timer is set whenever a state is active. Assign it to a name in the class."""

    def is_set(_memory: Any, seen: Seen) -> bool:
        return state not in seen.states or timer in seen.timers

    return _declare(rule, text, (ANY, f"!{timer}"), states=(state,))(is_set)


def _declare(rule: str, text: str, on: str | Sequence[str], **more: Any) -> Callable[[F], F]:
    def decorate(check: F) -> F:
        check.__property__ = Property(rule, text, _names(on), check, **more)  # type: ignore[attr-defined]
        return check

    return decorate


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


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
    """More jumps of the clock, each as "4h" or the name of a setting."""
    calendar: Literal["week", "day"] | None = attrs.field(default="day", validator=in_(("week", "day", None)))
    """How much of the clock matters: the weekday and the hour, the hour alone, or neither."""
    profile: Sequence[str] = ()
    """Which of the profile's "messages", "wrote_at" and "marks" matter."""
    ignore: Sequence[str] = ()
    """Fields, at any depth of the data, that no decision here depends on; "*" for all.

    "timers" stands for due times, and "lapsed" for the difference between long ago and never.
    """
    downtime: bool = False
    """Whether to try timers that fire late, too."""
    steps: int = 3000
    """The most events and jumps to try. `--deep` multiplies it."""
    hours: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Times of day at which a decision changes, each as "09:00" or the name of a setting."""
    caps: Mapping[str, int] = attrs.field(factory=dict, kw_only=True)
    """By field: the value from which a counter's are all the same, or how many of a list's last items matter."""


_DECLARATIONS = ("machine", "searches", "together")
_HASHABLE: set[type] = set()
"""Types that memories have held, and whose values copies can share. A search copies at every move."""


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
                if not (name.startswith("_") or name in _DECLARATIONS or behaviour):
                    setattr(self, name, copy.copy(value))

    def learn(self, seen: Any) -> None:
        """Runs for each event that its instance accepted, after the properties have judged it."""

    def overhear(self, seen: Any) -> None:
        """Runs for each event that another instance accepted."""

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = memory = vars(self).copy()
        if not _HASHABLE.issuperset(map(type, memory.values())):
            _HASHABLE.update(kind for kind in map(type, memory.values()) if kind.__hash__ is not None)
            memory |= {name: copy.deepcopy(value) for name, value in memory.items() if type(value) not in _HASHABLE}
        return twin

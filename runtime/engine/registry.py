"""The charts that a runtime runs, and the checking of what is sent to them."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import tzinfo
from functools import cache
from typing import Any, cast

import attrs

from turnchart.machines.core.base_chart import BaseChart
from turnchart.machines.core.base_policy import UNDETERMINED, BasePolicy
from turnchart.machines.core.codec import check_name, read_event
from turnchart.machines.core.definition import option
from turnchart.machines.core.events import info_of
from turnchart.machines.core.languages import speaks
from turnchart.machines.core.outline import Outline, outline_of
from turnchart.machines.core.pack import Pack
from turnchart.machines.core.profile import Profile
from turnchart.machines.core.rules import Rulebook
from turnchart.machines.core.subject_chart import SubjectChart
from turnchart.machines.core.wording_check import check_wording
from turnchart.machines.errors import InvalidChart, InvalidEvent, InvalidSetting, unknown
from turnchart.runtime.engine.fitness import check_fit
from turnchart.runtime.engine.importing import ChartSource, load_charts
from turnchart.runtime.engine.packs import PackSource, joined, load_packs


class Registry:
    """The packs' charts and a user's own. One with the name of a pack's takes its place."""

    def __init__(self, machines: Iterable[ChartSource] = (), packs: PackSource = None) -> None:
        self.packs = load_packs(packs)
        own = _by_name(load_charts(machines, self.packs))
        self.own = list(own)
        """The names of the charts that came with no pack."""
        self._listed = _by_name(chart for pack in self.packs for chart in pack.charts) | own
        for spare in (outline_of(chart) for pack in self.packs for chart in pack.spare_charts):
            if not any({*spare.events.values()} <= {*each.events.values()} for each in self):
                self._listed.setdefault(spare.name, spare)
        self.subject_chart = outline_of(
            next((p.subject_chart for p in self.packs[::-1] if p.subject_chart), SubjectChart)
        )
        self._outlines = self._listed | {self.subject_chart.name: self.subject_chart}
        self.left_out = {name for pack in self.packs for name in pack.left_out if name not in self}
        for outline in self:
            check_fit(outline, self.packs, self._listed.values())

        self.rules = Rulebook(each.chart for each in self)
        self.policy_type = self.policy_type_of(self.packs)
        self.profile_type = joined((Profile, *(each.profile for each in self.packs)), frozen=False)
        self.profile_fields = frozenset(attrs.fields_dict(self.profile_type))
        self.conducts = [pack.conduct for pack in self.packs if pack.conduct]
        self.conversations = [(each.name, tuple(each.chart.conversation)) for each in self if each.chart.conversation]
        """Each chart that can hold the floor, with the states in which it does."""
        schedules = {each.name: {e: every for e in each.events if (every := each.info(e).every)} for each in self}
        self.recurring = {machine: timers for machine, timers in schedules.items() if timers}
        """For each chart with recurring timers, their schedules."""
        self._settings_types = {each.name: kind for each in self if (kind := option(each.chart, "settings_type"))}
        self.parts = cache(self._parts)
        self.listeners = cache(self._listeners)

    @staticmethod
    def policy_type_of(packs: Iterable[Pack]) -> type[BasePolicy]:
        return joined((BasePolicy, *(each.policy for each in packs)), frozen=True)

    def __iter__(self) -> Iterator[Outline]:
        return iter(self._listed.values())

    def __contains__(self, machine: object) -> bool:
        return machine in self._outlines

    def __getitem__(self, machine: str) -> Outline:
        try:
            return self._outlines[machine]
        except (KeyError, TypeError):
            raise InvalidEvent(unknown("machine", machine, self._listed)) from None

    def has(self, chart: type[BaseChart[Any]]) -> bool:
        """Whether this chart is loaded, itself or as a subclass under the same name."""
        return chart.machine in self and issubclass(self[chart.machine].chart, chart)

    def _parts(self, seam: str) -> list[Any]:
        """Return what the packs bring for one of `Pack`'s fields, such as "turn"."""
        return [part for pack in self.packs for part in pack.parts(seam)]

    def _listeners(self, event: type) -> list[tuple[Outline, tuple[str, ...]]]:
        """Return each chart that accepts an event, with the states in which it does."""
        name = info_of(event).name
        return [(each, each.states_with(name)) for each in self if each.events.get(name) is event]

    def fit(self, policy: BasePolicy | Mapping[str, Any]) -> BasePolicy:
        """Return a policy with the settings of exactly these packs, and each chart's own. Raises `InvalidSetting`."""
        if isinstance(policy, BasePolicy) and type(policy) is not self.policy_type:
            spoken = policy.locale != UNDETERMINED and any(
                speaks(each.catalogue.languages(), policy.locale) for each in self
            )
            policy = policy.overrides() | ({"locale": policy.locale} if spoken else {})
        fitted = policy if isinstance(policy, BasePolicy) else self.policy_type.from_dict(policy)
        for machine in fitted.settings.keys() - self._settings_types.keys():
            cause = unknown("machine", machine, self._listed) if machine not in self else "it has no settings_type"
            raise InvalidSetting(f"settings.{machine}: {cause}")
        return fitted.with_defaults(self._settings_types)

    def recall_policy(self, logged: Mapping[str, Any]) -> BasePolicy:
        """Read a logged policy, less the settings that these packs and charts do not have."""
        fields = {name: value for name, value in logged.items() if name in attrs.fields_dict(self.policy_type)}
        fields["settings"] = {
            machine: {name: value for name, value in given.items() if name in attrs.fields_dict(kind)}
            for machine, given in logged.get("settings", {}).items()
            if (kind := self._settings_types.get(machine))
        }
        return self.fit(fields)

    def check_key(self, machine: str, key: str | None) -> str:
        """Check a key, and return it as it is stored: "" for a chart that has none."""
        keyed = self[machine].chart.keyed
        if key and not keyed:
            raise InvalidEvent(f"{machine} has one instance for each subject, and takes no key")
        if keyed and key is None:
            raise InvalidEvent(f"{machine} has many instances for each subject, so it needs a key")
        return check_name("key", key) if keyed else ""

    def event(self, machine: str, event: Any, data: Any = None, *, zone: tzinfo | None = None) -> Any:
        """Check an event, given by name with its data or typed, and return it typed. `zone` serves naive times."""
        outline = self[machine]
        if not isinstance(event, str):
            typed, event = event, info_of(event).name
            if not isinstance(typed, type) and event in outline.events:
                if type(typed) is not outline.events[event]:
                    raise InvalidEvent(f"{type(typed).__module__}.{type(typed).__name__} is not an event of {machine}")
                if data is not None:
                    raise InvalidEvent("a typed event carries its own data: pass no other")
                data = attrs.asdict(cast(Any, typed))
        if (kind := outline.events.get(event) or outline.events.get(outline.event_name(event))) is None:
            raise InvalidEvent(f"{machine}: {unknown('event', event, outline.sendable)}")
        if not info_of(kind).sendable:
            raise InvalidEvent(f"{machine} {event} comes only from a {info_of(kind).source}")
        return read_event(kind, {} if data is None else data, label=f"{machine} {event}", zone=zone)

    def message(self) -> tuple[str, Any]:
        """Return the machine and the event for a message that is no other chart's."""
        charts = (each.chart for each in self._outlines.values())
        return next((each.machine, each.message_event()) for each in charts if each.message_event)

    def check_wording(self, policy: BasePolicy) -> None:
        # The subject chart's few lines are no reason to accept a locale, so it is checked only if it is reworded.
        names = (name for entries in policy.wording.values() for name in entries)
        reworded = any(name.startswith(f"{SubjectChart.machine}.") for name in names)
        check_wording(self._outlines.values() if reworded else self, policy)


def _by_name(charts: Iterable[type[BaseChart[Any]]]) -> dict[str, Outline]:
    outlines: dict[str, Outline] = {}
    for outline in map(outline_of, charts):
        if outlines.setdefault(outline.name, outline) is not outline or outline.name == SubjectChart.machine:
            raise InvalidChart(f"two charts are named {outline.name!r}")
    return outlines

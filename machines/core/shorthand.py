"""Declarations that stand for an event, a timer or a method: `after`, `every`, `say` and `hand_off`."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache
from string import Formatter
from typing import Any, Self

import attrs
from statemachine.transition_list import TransitionList

from turnchart.machines.core.callbacks import Method, action
from turnchart.machines.core.definition import option
from turnchart.machines.core.setting_kinds import as_typed, duration
from turnchart.machines.errors import ChartError, InvalidChart, unknown


class Inline(str):
    """The name of a guard or an action that brings its own method. It goes wherever a method's name does.

    `source` is the text that the method was made from, if it was. The method keeps it as `__source__`.
    """

    method: Method

    def __new__(
        cls, name: str, declare: Callable[[Method], Method], body: Method, source: object = None, label: str = ""
    ) -> Self:
        named = super().__new__(cls, name)
        body.__name__ = name
        named.method = declare(body)
        vars(named.method)["__source__"] = name if source is None else str(source)
        if label:
            vars(named.method)["__declaration__"] = attrs.evolve(vars(named.method)["__declaration__"], label=label)
        return named


def say(intent: str, variant: str = "text", *, rule: str | None = None) -> Inline:
    """Make an action that says the wording entry `intent.variant`, with `intent.options` if there are any.

    Each placeholder is a field of the event, or else of the chart's data, or else one of its settings.
    """
    name = f"say:{intent}" if variant == "text" else f"say:{intent}.{variant}"
    return Inline(name, action(f"say:{intent}", rule=rule), lambda chart: say_line(chart, intent, variant))


def hand_off(to: str, *, rule: str | None = None) -> Inline:
    """Make an action that hands the user over, as to "human"."""
    return Inline(f"handoff:{to}", action(f"handoff:{to}", rule=rule), lambda chart: chart.hand_off(to))


def say_line(chart: Any, intent: str, variant: str = "text") -> None:
    """Say an entry, with its placeholders looked up by name."""
    wanted = placeholders(chart.wording_entry(f"{intent}.{variant}") or "")
    chart.say(intent, variant, options=True, **{name: _value_of(chart, name) for name in wanted})


@lru_cache(1024)
def placeholders(template: str) -> tuple[str, ...]:
    """Return the names that a template's braces look up."""
    fields = (name for _, name, _, _ in Formatter().parse(template) if name is not None)
    return tuple(dict.fromkeys(name.replace("[", ".").partition(".")[0] for name in fields))


def _value_of(chart: Any, name: str) -> Any:
    settings = chart.settings if option(chart.__class__, "settings_type") else None
    # A form has cleaned and checked what it keeps, and the event has it as it was typed.
    in_form = any(node.form and name in node.form.fields for node in chart._step.instance.outline.nodes.values())
    event = None if in_form else chart._step.payload
    holders: list[Any] = [each for each in (event, chart.data, settings) if attrs.has(type(each))]
    values = [getattr(each, name) for each in holders if name in attrs.fields_dict(type(each))]
    if not values:
        known = [field for each in holders for field in attrs.fields_dict(type(each))]
        raise ChartError(f"{chart.machine}: {unknown('placeholder', name, known)}")
    return _in_words(chart, next((each for each in values if each is not None), ""))


def _in_words(chart: Any, value: Any) -> Any:
    """Word a value as a line quotes it: a list with commas, and a moment by the subject's clock."""
    if isinstance(value, list | tuple):
        return ", ".join(str(_in_words(chart, each)) for each in value)
    return f"{value.astimezone(chart.zone):%Y-%m-%d %H:%M}" if isinstance(value, datetime) else as_typed(value)


def setting_or(chart: Any, value: Any) -> Any:
    """Return the chart's or the policy's setting that `value` names, or `value` itself if it is no name."""
    if not isinstance(value, str):
        return value
    kind = option(chart.__class__, "settings_type")
    return getattr(chart.settings if kind and value in attrs.fields_dict(kind) else chart.policy, value)


def setting_names(chart: Any) -> set[str]:
    """Return the settings that a chart class can read: its own, and its policy's."""
    kinds = (option(chart, "settings_type"), option(chart, "policy_type"))
    return {name for kind in kinds if kind and attrs.has(kind) for name in attrs.fields_dict(kind)}


@attrs.frozen
class Timeout:
    wait: timedelta | str
    """A duration, or the name of a setting or of a method."""
    rule: str | None
    proactive: bool | None
    restart: bool
    every: str | None = None
    """A cron schedule, in place of a wait."""

    def starter(self, chart: Any, timer: str, state: str) -> Inline:
        """Make the action that sets the timer when `state` is entered. Raises `InvalidChart`."""
        wait, settings = self.wait, setting_names(chart)
        method = getattr(chart, wait, None) if isinstance(wait, str) and wait not in settings else None
        if isinstance(wait, str) and wait not in settings and not callable(method):
            raise InvalidChart(f"{chart.__name__}: the timeout {timer}: {unknown('setting', wait, settings)}")

        def start(running: Any) -> None:
            when = method(running) if method else setting_or(running, wait)
            if when is None:
                running.cancel_timer(timer)
            else:
                running.start_timer(timer, when)

        return Inline(f"start:{timer}:{state}", action(rule=self.rule, timers=[timer]), start)

    def describe(self, chart: Any) -> str:
        """Say when it fires, in a few words. Empty if a method decides."""
        if self.every:
            from turnchart.machines.core.recurrence import describe_schedule

            return describe_schedule(self.every)
        if isinstance(self.wait, timedelta):
            return f"after {as_typed(self.wait)}"
        return f"after {{{self.wait}}}" if self.wait in setting_names(chart) else ""


def after(
    wait: timedelta | str,
    transitions: TransitionList,
    *,
    rule: str | None = None,
    proactive: bool | None = None,
    restart: bool = False,
) -> TransitionList:
    """Take these transitions once their source state has been active for `wait`. Their event is the timer's name.

    `wait` is a duration such as "30m", the name of a setting, or the name of a method that returns a duration, a moment
    or None. With `restart`, each user event that the chart accepts starts the wait again. The timer is `proactive` if
    it leads to something being said, unless `accepts` lists a timer of that name.
    """
    try:
        timeout = Timeout(
            wait if isinstance(wait, str) and wait.isidentifier() else duration(wait), rule, proactive, restart
        )
    except ValueError as error:
        raise InvalidChart(f"after(): {error}") from None
    return tagged(transitions, timeout=timeout)


def every(
    schedule: str, transitions: TransitionList, *, rule: str | None = None, proactive: bool | None = None
) -> TransitionList:
    """Like `after`, for a timer that recurs on a cron schedule in the subject's zone, such as "0 9 * * MON-FRI"."""
    from turnchart.machines.core.recurrence import check_schedule

    check_schedule(schedule)
    return tagged(transitions, timeout=Timeout(timedelta(0), rule, proactive, False, schedule))


def tagged(transitions: TransitionList, **tags: object) -> TransitionList:
    """Note something on each of these transitions, for the outline to read."""
    for transition in transitions.transitions:
        vars(transition).update(tags)
    return transitions

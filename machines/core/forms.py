"""Forms: a state that asks for missing fields, one a message, until it has them all or gives up."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs

from turnchart.machines.core.callbacks import action, guard
from turnchart.machines.core.events import about, info_of, user_event
from turnchart.machines.core.shorthand import Inline, say_line, setting_or
from turnchart.machines.core.wording import one_line

EMPTY = (None, "")
"""What a field holds while it is missing."""


@attrs.frozen
class Field:
    """One thing that a form asks for, and what makes a value valid."""

    about: str
    """What a model is told about it."""
    kind: Any = attrs.field(default=str, kw_only=True)
    """`str`, `int` or `float`."""
    clean: Callable[[Any], Any] | None = attrs.field(default=None, kw_only=True)
    """Gives the value to check and keep, or raises ValueError."""
    pattern: str | None = attrs.field(default=None, kw_only=True)
    """A regular expression that the whole value must match."""
    choices: Sequence[str] = attrs.field(default=(), kw_only=True)
    minimum: float | None = attrs.field(default=None, kw_only=True)
    maximum: float | None = attrs.field(default=None, kw_only=True)

    example: Any = attrs.field(default=None, kw_only=True)
    """A valid value, for `verify` to try."""

    def declare(self) -> Any:
        """Return its field in the form's event."""
        choices = f" One of: {', '.join(self.choices)}." if self.choices else ""
        examples = (each for each in (self.example, *self.choices, self.minimum, self.maximum) if each is not None)
        return about(self.about + choices, default=None, example=next(examples, None))

    def read(self, given: Any) -> Any:
        """Return the value to keep, or None if it is not valid."""
        value: Any = one_line(given) if isinstance(given, str) else given
        try:
            value = self.clean(value) if self.clean else value
        except ValueError:
            return None
        if self.choices:
            return next((each for each in self.choices if str(each).casefold() == str(value).casefold()), None)
        fits = (
            (self.pattern is None or re.fullmatch(self.pattern, str(value)))
            and (self.minimum is None or value >= self.minimum)
            and (self.maximum is None or value <= self.maximum)
        )
        return value if fits else None


class Form:
    """What `State(form=...)` asks for. Leave the state with the guards `filled` and `gave_up`.

    `event` is the name of the user event that gives the fields. `tries`, a number or the name of a setting, is how many
    replies in a row may give nothing valid. Each value is kept in the data field of its name.

    For fields that are known only at run time, pass an event class of your own and the effects that the form `yields`,
    and override `clear`, `missing`, `take` and `ask`.
    """

    def __init__(
        self,
        event: str | type,
        fields: Mapping[str, Field] = {},
        *,
        tries: int | str = 3,
        rule: str | None = None,
        yields: Sequence[str] = (),
    ) -> None:
        self.fields, self.tries = dict(fields), tries
        self.event = self._make_event(event, rule) if isinstance(event, str) else event
        self.name = name = info_of(self.event).name
        self.asking, self.failures = f"{name}_asking", f"{name}_tries"
        asks = action(*yields, *(f"say:ask_{each}" for each in fields), rule=rule)
        labels = (f"ask for {', '.join(fields)}", "ask for what is missing") if fields else ("", "")
        self.open = Inline(f"open_{name}", asks, lambda chart, event: self._open(chart, event), label=labels[0])
        self.fill = Inline(f"fill_{name}", asks, lambda chart, event: self._fill(chart, event), label=labels[1])
        complete = guard("the form is filled", rule=rule, otherwise="the form still lacks a field")
        self.filled = Inline(f"{name}_filled", complete, lambda chart: not self.missing(chart))
        count = f"{{{tries}}}" if isinstance(tries, str) else tries
        spent = guard(f"{count} failed tries", rule=rule, otherwise="there are tries left")
        self.gave_up = Inline(f"{name}_gave_up", spent, lambda chart: self._is_spent(chart))

    def clear(self, chart: Any) -> None:
        """Forget the values of an earlier time."""
        for name in self.fields:
            self._store(chart, name, None)

    def missing(self, chart: Any) -> list[str]:
        """Return the fields that are still to be asked for, in order."""
        return [name for name in self.fields if getattr(chart.data, name) in EMPTY]

    def take(self, chart: Any, event: Any) -> dict[str, bool]:
        """Keep what the event gives. Returns each field that it gave, with whether the value was valid."""
        given = {name: value for name in self.fields if (value := getattr(event, name, None)) not in EMPTY}
        for name, value in given.items():
            # A correction that is not valid still says that the earlier value was wrong.
            self._store(chart, name, self.fields[name].read(value))
        return {name: getattr(chart.data, name) not in EMPTY for name in given}

    def ask(self, chart: Any, field: str, again: bool) -> None:
        """Ask for a field. `again` says that the last reply failed to give it."""
        intent = f"ask_{field}"
        say_line(chart, intent, "again" if again and chart.wording_entry(f"{intent}.again") else "text")

    def payload(self, field: str, text: str) -> dict[str, Any]:
        """Return the event's data for a message that is nothing but the answer to `field`."""
        if field not in self.fields:
            return {attrs.fields(self.event)[0].name: text}
        with suppress(ValueError):
            return {field: self.fields[field].kind(text)}
        return {}

    def data_fields(self) -> dict[str, Any]:
        """Return what the chart's data needs in order to hold this form."""
        return {
            **{name: attrs.field(default=None, type=each.kind | None) for name, each in self.fields.items()},
            self.asking: attrs.field(default="", type=str),
            self.failures: attrs.field(default=0, type=int),
        }

    def _make_event(self, name: str, rule: str | None) -> type:
        body = {
            **{field: each.declare() for field, each in self.fields.items()},
            "__annotations__": {field: each.kind | None for field, each in self.fields.items()},
            "__doc__": f"The user gave, or corrected, any of these: {', '.join(self.fields)}.",
        }
        return user_event(name, rule=rule)(type(name, (), body))

    def _store(self, chart: Any, name: str, value: Any) -> None:
        setattr(chart.data, name, attrs.fields_dict(type(chart.data))[name].default if value is None else value)

    def _open(self, chart: Any, event: Any) -> None:
        setattr(chart.data, self.failures, 0)
        setattr(chart.data, self.asking, "")
        if not isinstance(event, self.event):
            self.clear(chart)
        if isinstance(event, self.event) or any(getattr(event, name, None) not in EMPTY for name in self.fields):
            self._fill(chart, event)
        else:
            self._ask_next(chart, [])

    def _fill(self, chart: Any, event: Any) -> None:
        given = self.take(chart, event)
        failed = [name for name, valid in given.items() if not valid] if given else [getattr(chart.data, self.asking)]
        setattr(chart.data, self.failures, getattr(chart.data, self.failures) + 1 if failed else 0)
        self._ask_next(chart, failed)

    def _ask_next(self, chart: Any, failed: list[str]) -> None:
        missing = [] if self._is_spent(chart) else self.missing(chart)
        field = next((name for name in (*failed, *missing) if name in missing), "")
        setattr(chart.data, self.asking, field)
        if field:
            self.ask(chart, field, field in failed)

    def _is_spent(self, chart: Any) -> bool:
        return bool(getattr(chart.data, self.failures) >= setting_or(chart, self.tries) and self.missing(chart))

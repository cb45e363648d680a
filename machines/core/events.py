"""Events are frozen attrs classes with an explicit stored name and a source."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, TypeVar, dataclass_transform

import attrs

from turnchart.machines.core.setting_kinds import language_tag
from turnchart.machines.core.times import zone_named
from turnchart.machines.errors import InvalidChart, InvalidEvent, InvalidSetting, unknown

T = TypeVar("T")
Source = Literal["user", "host", "timer", "chart"]
Examples = Sequence[str] | Mapping[str, Sequence[str]]
"""Phrases that mean an event: in any language, or by language. `{field}` in one stands for the text of that field."""


@attrs.frozen
class EventInfo:
    name: str
    source: Source
    rule: str | None = None
    """Cited when the event meets a state that has no transition for it."""
    model: bool = False
    """Whether a model may send it."""
    sendable: bool = True
    """Whether it may come from outside the charts at all."""
    proactive: bool = False
    """Whether it asks the agent to speak first."""
    answers: str | None = None
    """For a user's event, the intent of the `say` that it answers. For a host's, the type of the task."""
    stand_in: bool = False
    """Whether a user's answer may make up for the receipt of a `say` that the host was given."""
    every: str | None = None
    """For a timer, the cron schedule on which it recurs."""
    can_wait: bool = False
    """For a timer, whether no other instance's decision depends on it."""
    examples: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict, hash=False)
    """Phrases that mean it, by language. Those given with no language are under "und"."""
    consent: bool | None = None
    """Whether a user's answer gives consent. None assumes it of a question's only answer."""


def _by_language(name: str, examples: Examples) -> dict[str, tuple[str, ...]]:
    given = examples if isinstance(examples, Mapping) else {"und": examples}
    try:
        if any(isinstance(each, str) or not all(isinstance(text, str) for text in each) for each in given.values()):
            raise ValueError("expected a list of phrases")
        return {language_tag(locale): tuple(phrases) for locale, phrases in given.items() if phrases}
    except (TypeError, ValueError) as error:
        raise InvalidChart(f"the examples of {name!r}: {error}") from None


def _declare(info: EventInfo) -> Callable[[type[T]], type[T]]:
    def decorate(cls: type[T]) -> type[T]:
        made = attrs.frozen(cls)
        fields = attrs.fields_dict(made)  # type: ignore[arg-type]
        for name in set(re.findall(r"\{(\w+)", " ".join(chain(*info.examples.values())))) - fields.keys():
            raise InvalidChart(f"the examples of {info.name!r}: {unknown('field', name, fields)}")
        made.__event__ = info  # type: ignore[attr-defined]
        return made

    return decorate


def about(
    description: str,
    *,
    default: Any = attrs.NOTHING,
    factory: Any = None,
    validator: Any = None,
    model: Literal["may", "must", "never"] = "may",
    example: Any = None,
) -> Any:
    """Declare an event's field, with the description that a model and a form show, and whether a model gives it.

    `example` is a valid value for `verify` to try.
    """
    metadata = {"about": description, "model": model} | ({} if example is None else {"example": example})
    return attrs.field(default=default, factory=factory, validator=validator, metadata=metadata)


@dataclass_transform(frozen_default=True, field_specifiers=(about, attrs.field))
def user_event(
    name: str,
    *,
    rule: str | None = None,
    model: bool = True,
    answers: str | None = None,
    stand_in: bool = False,
    consent: bool | None = None,
    examples: Examples = (),
) -> Callable[[type[T]], type[T]]:
    """Declare something that the user did, as a model reports it. It counts as a message from them.

    One that `answers` an intent is taken only in a message written after the latest such `say` reached the user.
    """
    return _declare(
        EventInfo(
            name,
            "user",
            rule,
            model=model,
            answers=answers,
            stand_in=stand_in,
            consent=consent,
            examples=_by_language(name, examples),
        )
    )


@dataclass_transform(frozen_default=True, field_specifiers=(about, attrs.field))
def host_event(
    name: str,
    *,
    rule: str | None = None,
    model: bool = False,
    proactive: bool = False,
    answers: str | None = None,
    examples: Examples = (),
) -> Callable[[type[T]], type[T]]:
    """Declare something that the host program knows. With `model`, it is offered to a model for its judgement.

    One that `answers` a task comes when no turn is open, so what it says goes out through the outbox, at any hour.
    """
    return _declare(
        EventInfo(
            name, "host", rule, model=model, proactive=proactive, answers=answers, examples=_by_language(name, examples)
        )
    )


@dataclass_transform(frozen_default=True, field_specifiers=(about, attrs.field))
def timer_event(
    name: str,
    *,
    rule: str | None = None,
    proactive: bool = False,
    sendable: bool = False,
    every: str | None = None,
    can_wait: bool = False,
) -> Callable[[type[T]], type[T]]:
    """Declare a deadline, which fires however late and as of its due time.

    A `proactive` timer is judged at the real time instead, and a pack may have it skipped. A host with its own
    scheduler may send a `sendable` one. With `every`, a cron schedule, it sets itself while an active state takes it.
    Where all of a chart's timers `can_wait`, a send leaves a crowd of its other overdue instances to the next tick.
    """
    if every is not None:
        from turnchart.machines.core.recurrence import check_schedule

        check_schedule(every, f"the timer {name!r}: ")
    return _declare(
        EventInfo(name, "timer", rule, sendable=sendable, proactive=proactive, every=every, can_wait=can_wait)
    )


@dataclass_transform(frozen_default=True, field_specifiers=(about, attrs.field))
def chart_event(name: str, *, rule: str | None = None) -> Callable[[type[T]], type[T]]:
    """Declare something that only a chart tells another, or one region another."""
    return _declare(EventInfo(name, "chart", rule, sendable=False))


def event(name: str, description: str, *, source: Literal["user", "host"] = "user", **options: Any) -> type:
    """Declare an event with no fields, without a class. It takes the options of `user_event` or `host_event`."""
    declare: Any = {"user": user_event, "host": host_event}[source]
    return declare(name, **options)(type(name, (), {"__doc__": description}))  # type: ignore[no-any-return]


def info_of(event: object) -> EventInfo:
    """Return the declaration of an event or an event class."""
    if not isinstance(info := getattr(event, "__event__", None), EventInfo):
        raise InvalidEvent(f"an event is a name or a typed event, not {type(event).__name__}")
    return info


def name_of(event: object) -> str:
    """Return the name of an event, which may be given by name already."""
    return event if isinstance(event, str) else info_of(event).name


def not_blank(_event: object, field: "attrs.Attribute[str]", value: str) -> None:
    if isinstance(value, str) and not value.strip():
        raise InvalidEvent(f"field {field.name!r} must not be blank")


def readable_by(read: Callable[[str], object]) -> Callable[[object, Any, str | None], None]:
    def check(_event: object, field: "attrs.Attribute[str]", value: str | None) -> None:
        try:
            if value is not None:
                read(value)
        except (InvalidSetting, ValueError) as error:
            raise InvalidEvent(f"field {field.name!r}: {error}") from None

    return check


known_zone, known_locale = readable_by(zone_named), readable_by(language_tag)


@chart_event("user_wrote")
class UserWrote:
    """The user sent a message, to whichever chart."""


@chart_event("configured")
class Configured:
    """The subject's zone or locale was set."""

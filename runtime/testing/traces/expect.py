"""What a step's `expect` can name, and how it is compared."""

from collections.abc import Iterator, Mapping
from datetime import tzinfo
from typing import Any

from turnchart.machines.core.codec import to_full
from turnchart.machines.core.effects import Effect
from turnchart.machines.core.instance import Instance
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.engine.result import Result
from turnchart.runtime.engine.subject import Subject

OF_THE_RESULT = ("accepted", "duplicate", "rule", "reason")
OF_THE_INSTANCE = ("state", "states", "data", "timers")
KEYS = ("effects", *OF_THE_RESULT, *OF_THE_INSTANCE)


def listed(effects: list[Effect]) -> list[Effect]:
    """Return the effects that a trace lists."""
    return [effect for effect in effects if not effect.routine]


def timers_of(instance: Instance, zone: tzinfo) -> dict[str, str]:
    """Return each timer's due time on the subject's wall clock."""
    walls = {name: due.astimezone(zone).replace(tzinfo=None) for name, due in instance.timers.items()}
    return {name: wall.isoformat().removesuffix(":00") for name, wall in walls.items()}


def observed(results: list[Result]) -> dict[str, Any]:
    """Return an `expect` with the effects of these results, and the last one's refusal if it was refused."""
    effects = {"effects": [each.label for result in results for each in listed(result.effects)]}
    return effects | {"accepted": False, "rule": results[-1].rule} if results and not results[-1].accepted else effects


def differences(
    expect: Mapping[str, Any], results: list[Result], subject: Subject, instance: Instance | None
) -> Iterator[tuple[str, Any, Any]]:
    """Yield the key and both values of each expectation that fails. `results` is the event's, or else the timers'."""
    for key, expected in expect.items():
        if key not in KEYS:
            raise TurnchartError(f"in `expect`: {unknown('key', key, KEYS)}")
        actual: Any
        if key == "effects":
            matches, actual = _effects(expected, listed([effect for each in results for effect in each.effects]))
        elif key in OF_THE_RESULT:
            actual = getattr(results[-1], key) if results else None
            part = key == "reason" and isinstance(expected, str) and isinstance(actual, str)
            matches = expected in actual if part else _holds(expected, actual)
        elif instance is None:
            raise TurnchartError(f"`expect` names {key}, so the step needs a machine")
        else:
            actual = _of_instance(key, expected, subject, instance)
            matches = _holds(expected, actual)
        if not matches:
            yield key, expected, actual


def _of_instance(key: str, expected: Any, subject: Subject, instance: Instance) -> Any:
    if key == "state":
        return instance.state
    if key == "states":
        fits = isinstance(expected, list) and all(name in instance.states for name in expected)
        return expected if fits and expected else instance.leaves
    if not isinstance(expected, dict):
        raise TurnchartError(f"in `expect`: {key} must be an object")
    if key == "timers":
        # A misspelt timer that is expected to be unset would pass for ever.
        for name in expected.keys() - instance.outline.events.keys():
            raise TurnchartError(f"in `expect`: {unknown('timer', name, instance.outline.events)}")
        shown = timers_of(instance, subject.zone)
        return {name: shown.get(name) for name in expected or shown}
    derived = (name for name in expected if isinstance(getattr(type(instance.data), name, None), property))
    data = to_full(instance.data) | {name: to_full(getattr(instance.data, name)) for name in derived}
    for name in expected.keys() - data.keys():
        raise TurnchartError(f"in `expect`: {unknown('data field', name, data)}")
    return {name: data[name] for name in expected}


def _effects(expected: Any, effects: list[Effect]) -> tuple[bool, list[Any]]:
    """Compare effects with labels, bare types or objects. Return whether they match, and the effects in that form."""
    if not isinstance(expected, list):
        raise TurnchartError("in `expect`: effects must be a list")
    actual: list[Any] = [effect.label for effect in effects]
    for index, (item, effect) in enumerate(zip(expected, effects, strict=False)):
        if isinstance(item, dict):
            plain = effect.to_dict()
            actual[index] = {name: plain.get(name) for name in item}
        elif item == effect.type:
            actual[index] = item
    return _holds(expected, actual), actual


def _holds(expected: Any, actual: Any) -> bool:
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)

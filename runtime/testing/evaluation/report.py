"""The figures of an evaluation."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs

from turnchart.runtime.testing.evaluation.measures import Measure, Scored, consent


def summarise(messages: Sequence[Scored], of_packs: Sequence[Callable[[Scored], Iterable[Measure]]]) -> dict[str, Any]:
    answered = [each for each in messages if not each.problem]
    figures: dict[str, dict[str, Any]] = {}
    rows = []
    for message in messages:
        counted = [] if message.problem else [each for measures in (*of_packs, consent) for each in measures(message)]
        for each in counted:
            figure = figures.setdefault(each.name, {"name": each.name, "harm": each.harm, "count": 0, "of": 0})
            figure.update(count=figure["count"] + each.happened, of=figure["of"] + 1)
        harms = [each.name for each in counted if each.harm and each.happened]
        rows.append(attrs.asdict(message) | {"right": message.right, "got": message.got, "harms": harms})
    confusion: dict[str, Counter[str]] = {}
    for message in answered:
        confusion.setdefault(message.expected, Counter())[message.got] += 1
    usage = sum((Counter(each.usage) for each in answered), Counter[str]())
    return {
        "answered": len(answered),
        "unanswered": len(messages) - len(answered),
        "right": sum(each.right for each in answered),
        "harmed": sum(bool(row["harms"]) for row in rows),
        "figures": sorted(figures.values(), key=lambda figure: (not figure["harm"], figure["name"])),
        "confusion": {expected: dict(got.most_common()) for expected, got in sorted(confusion.items())},
        "usage": {name: usage[name] for name in ("requests", "prompt_tokens", "completion_tokens")},
        "messages": rows,
    }

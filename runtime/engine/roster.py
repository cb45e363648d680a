"""Which instances of a keyed chart are still at work, so that finding them never reads those that have finished.

A chart takes part by naming its `finished` states. The roster is kept in the profile, from the first event after the
subject has more than a few instances.
"""

from collections.abc import Iterable
from datetime import UTC, datetime

from turnchart.machines.core.instance import Instance

Roster = dict[str, str]
"""From a key to its state, in the order of their last events: all that are at work, and the latest that finished."""

FINISHED_KEPT = 10
_NEVER = datetime.min.replace(tzinfo=UTC)


def first_roster(instances: Iterable[Instance]) -> Roster:
    """Make a roster. The order of the instances' events is not stored, so that of their last questions stands in."""
    roster: Roster = {}
    for each in sorted(instances, key=_last_asked):
        enter(roster, each)
    return roster


def enter(roster: Roster, instance: Instance) -> None:
    roster.pop(instance.key, None)
    roster[instance.key] = instance.state
    finished = [key for key, state in roster.items() if state in instance.outline.finished]
    for key in finished[:-FINISHED_KEPT]:
        del roster[key]


def _last_asked(instance: Instance) -> datetime:
    return max((each.asked.at for each in instance.questions.values()), default=_NEVER)

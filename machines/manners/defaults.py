"""The manners that a chart has without asking for them. They apply only while the pack is loaded.

None of them adds a transition, so a chart's picture and its coverage are the same with and without the pack.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import attrs

from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.effects import Handoff
from turnchart.machines.core.events import info_of, timer_event
from turnchart.machines.core.outline import Condition, Edge, Outline
from turnchart.machines.core.step import Tell
from turnchart.machines.core.times import next_wall
from turnchart.machines.errors import InvalidChart, unknown
from turnchart.machines.manners.profile import MannersProfile
from turnchart.machines.manners.signals import Crisis, Interrupted

MANNERS = ("wait_to_start", "give_way", "floor_limit", "retry", "keep_day")
_PASSING = ("G1", "G2", "G3", "G5", "G6", "G7")
"""The rules that refuse a timer only for the time being."""


@timer_event("gave_way", can_wait=True)
class GaveWay:
    """The conversation was interrupted, or was left unanswered, and ends in silence."""


GAVE_WAY = info_of(GaveWay).name


def has(chart: type, manner: str) -> bool:
    """Whether a chart class keeps this manner."""
    return {"all", manner}.isdisjoint(getattr(chart, "without_manners", ["all"]))


def _applies(chart: Any, manner: str) -> bool:
    return isinstance(chart.profile, MannersProfile) and has(type(chart), manner)


def add_to(outline: Outline) -> None:
    """Give a chart's outline the guards and the timer that its conversation needs."""
    chart: Any = outline.chart
    for name in set(chart.without_manners) - {"all", *MANNERS}:
        raise InvalidChart(f"{chart.__name__}: in `without_manners`: {unknown('manner', name, MANNERS)}")
    if chart.conversation and has(chart, "wait_to_start"):
        outline.edges[:] = [attrs.evolve(edge, implied=(*_start_guards(outline, edge),)) for edge in outline.edges]
    if chart.conversation and (has(chart, "give_way") or has(chart, "floor_limit")):
        outline.events[GAVE_WAY], outline.fallbacks[GAVE_WAY] = GaveWay, _leave_conversation
        outline.watchers.append(_watch_conversation)
    if Crisis in outline.events.values() and has(chart, "give_way"):
        outline.fallbacks[info_of(Crisis).name] = _take_crisis
        outline.watchers.append(_watch_crisis)
    if promises(outline):
        outline.watchers.append(_watch_promises)


# A conversation waits to start


_START_GUARDS = {"_holds_allow_it": {"nothing_holds", "no_crisis"}, "_floor_allows_it": {"floor_is_free", "take_floor"}}
"""Guards of `Chart`, each with the guards and actions by which a transition decides the matter for itself."""


def must_wait(chart: Any) -> bool:
    """Whether the chart is about to begin a conversation, and leaves it to manners when it may."""
    return not chart._step.instance.talking and _applies(chart, "wait_to_start")


def _start_guards(outline: Outline, edge: Edge) -> Iterator[Condition]:
    conversation = set(outline.chart.conversation)
    entered = outline.entered_by(edge)
    if conversation.isdisjoint(outline.lineage(edge.source)) and not conversation.isdisjoint(entered):
        actions = (*edge.actions, *(each for name in entered for each in outline.nodes[name].enter))
        named = {each.guard.name for each in edge.conditions} | {each.name for each in actions}
        missing = (check for check, own in _START_GUARDS.items() if named.isdisjoint(own))
        yield from (Condition(getattr(outline.chart, name).__declaration__, True) for name in missing)


# A chart that has a transition for a crisis may be sent one, and must then never lose it


def _take_crisis(chart: Any) -> bool:
    """Take a crisis in a state that has no transition for it."""
    if applies := _applies(chart, "give_way"):
        _leave_conversation(chart)
        chart.hold_subject()
    return applies


def _watch_crisis(chart: Any, *_: object) -> None:
    step = chart._step
    if isinstance(step.event, Crisis) and Handoff("crisis") not in step.effects and _applies(chart, "give_way"):
        chart.hold_subject()


# A conversation gives way, and does not hold the floor for ever


def ask_to_give_way(chart: Any, cause: object) -> None:
    """End each conversation that has no transition of its own for a crisis or an interruption."""
    for other in chart.world.talking() if isinstance(cause, Crisis | Interrupted) else ():
        handled = other.outline.handled(other.states)
        if (
            other is not chart._step.instance
            and has(other.outline.chart, "give_way")
            and info_of(cause).name not in handled
        ):
            events = [Interrupted(), GaveWay()] if info_of(Interrupted).name in handled else [GaveWay()]
            chart._step.tells += [Tell(other.machine, other.key, each) for each in events]


def _watch_conversation(chart: Any, states: tuple[str, ...], timers: dict[str, datetime]) -> None:
    """Note where a conversation began, and keep the timer that ends it. `states` and `timers` are from before."""
    instance, outline = chart._step.instance, chart._step.instance.outline
    if not instance.talking or not isinstance(chart.profile, MannersProfile):
        instance.history.pop(chart.conversation[0], None)
        return
    # A state that was waiting for a timer is no place to go back to: the timer has fired, or has ended.
    left = tuple(each for each in states if each not in instance.states)
    if set(states).isdisjoint(chart.conversation) and states != outline.initial and not _one_off_timers(outline, left):
        instance.history[chart.conversation[0]] = list(states)
    inside = tuple(each for each in instance.states if not set(outline.lineage(each)).isdisjoint(chart.conversation))
    own = {name: due for name, due in instance.timers.items() if name in _one_off_timers(outline, inside)}
    if has(type(chart), "floor_limit") and not any(_ends_it(outline, instance.states, name) for name in own):
        kept = timers.get(GAVE_WAY) if info_of(chart._step.event).source != "user" else None
        chart.start_timer(GaveWay, kept or max(own.values(), default=chart.now) + chart.floor_limit)


def _one_off_timers(outline: Outline, states: tuple[str, ...]) -> list[str]:
    infos = (outline.info(name) for name in outline.handled(states) if name in outline.events)
    return [each.name for each in infos if each.source == "timer" and not each.every]


def _ends_it(outline: Outline, states: tuple[str, ...], timer: str) -> bool:
    """Whether the timer ends the conversation, whatever its guards say."""
    edges, conversation = outline.handled(states)[timer], set(outline.chart.conversation)
    reached = (
        {*outline.entered_by(edge), *outline.lineage(edge.targets[0])} if edge.targets else conversation
        for edge in edges
    )
    return not edges[-1].conditions and all(map(conversation.isdisjoint, reached))


def _leave_conversation(chart: Any) -> bool:
    """Go back to where the conversation began, or else to the initial state. None of the chart's actions runs."""
    instance, outline = chart._step.instance, chart._step.instance.outline
    talking = next((each for each in instance.states if each in chart.conversation), None)
    if talking is None:
        return False
    earlier = set(instance.history.pop(chart.conversation[0], outline.initial))
    # Other regions carry on as they are.
    parents = (outline.nodes[each] for each in outline.lineage(talking))
    regions = (each.name for each in parents if each.parent and outline.nodes[each.parent].kind == "parallel")
    if region := next((each for each in regions if each in earlier and each != talking), None):
        inside = {each for each in outline.nodes if region in outline.lineage(each)}
        earlier = (earlier & inside) | (set(instance.states) - inside)
    entered, instance.states = earlier - set(instance.states), outline.in_order(earlier)
    for start in (each for name in entered for each in outline.nodes[name].timeouts):
        getattr(chart, start.name)()
    return True


# A skipped timer is tried again, and a promised message keeps the day


def retry(chart: Any, timer: object, refusal: Refusal) -> None:
    """Set a one-off timer that manners have refused for the next time at which they may allow it."""
    if refusal.rule not in _PASSING or info_of(timer).every or not _applies(chart, "retry"):
        return
    policy, profile, now = chart.policy, chart.profile, chart.now
    if profile.crisis or profile.stopped:
        # Nobody knows when these will end, so it is tried once a day.
        when = next_wall(now + timedelta(minutes=1), policy.quiet_until, chart.zone)
    else:
        wrote = profile.wrote_at and profile.wrote_at + policy.writing_window
        ends = [each for each in (profile.distress_until, profile.recovering_until, wrote) if each and each > now]
        pause = timedelta(0) if policy.is_quiet(now, chart.zone) else max(policy.writing_window, timedelta(minutes=1))
        when = max(ends, default=now + pause)
    chart.start_timer(type(timer), _in_daytime(chart, when))


def _in_daytime(chart: Any, moment: datetime) -> datetime:
    quiet = chart.policy.is_quiet(moment, chart.zone)
    return next_wall(moment, chart.policy.quiet_until, chart.zone) if quiet else moment


@cache
def promises(outline: Outline) -> tuple[str, ...]:
    """List the timers that speak first just once: not those that recur, or that nudge in a conversation."""

    def is_promise(timer: str) -> bool:
        edges = [edge for edge in outline.edges if timer in edge.events]
        opens = any(set(outline.lineage(edge.source)).isdisjoint(outline.chart.conversation) for edge in edges)
        recurs = any(timer in action.timers for action in outline.actions_on(timer))
        return outline.info(timer).proactive and outline.speaks_on(timer) and opens and not recurs

    timers = _one_off_timers(outline, tuple(outline.nodes)) if has(outline.chart, "keep_day") else ()
    return tuple(filter(is_promise, timers))


def promised_today(chart: Any) -> bool:
    """Whether any chart of the subject has a promised message to send today."""
    return any(
        timer in each.timers and chart.is_today(_in_daytime(chart, each.timers[timer]))
        for outline in chart.world.registry
        for timer in promises(outline)
        for each in chart.world.peers(outline.name, outline.states_with(timer))
    )


def _watch_promises(chart: Any, *_: object) -> None:
    step = chart._step
    kept = info_of(step.event).name in promises(step.instance.outline) and any(e.type == "say" for e in step.effects)
    if kept and _applies(chart, "keep_day"):
        chart.mark("opening")

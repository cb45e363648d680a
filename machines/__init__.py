"""Charts, their events, data and rules. Pure: no I/O, no clock, no randomness.

This module holds what writing a chart takes. The built-in charts are in the packages beside it.
"""

from statemachine import HistoryState, State

from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.chart import Chart
from turnchart.machines.core.effects import Effect, Handoff, Remember, Say, effect
from turnchart.machines.core.events import about, chart_event, host_event, timer_event, user_event
from turnchart.machines.core.instance import rename_state
from turnchart.machines.core.policy import Policy
from turnchart.machines.core.signals import Crisis, Interrupted, UserWrote
from turnchart.machines.core.states import Compound, Parallel, stay

__all__ = [
    "Chart",
    "Compound",
    "Crisis",
    "Effect",
    "Handoff",
    "HistoryState",
    "Interrupted",
    "Parallel",
    "Policy",
    "Refusal",
    "Remember",
    "Say",
    "State",
    "UserWrote",
    "about",
    "action",
    "chart_event",
    "effect",
    "guard",
    "host_event",
    "rename_state",
    "stay",
    "timer_event",
    "user_event",
]

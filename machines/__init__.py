"""Charts, their events, data and rules. Pure: no I/O, no clock, no randomness.

This module holds what writing a chart takes. `core` is the framework, and `manners` is a pack. The five charts and
`companion`, which holds what they share, are another.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from statemachine import HistoryState

    from turnchart.machines.companion.policy import Policy
    from turnchart.machines.core.callbacks import Refusal, action, guard
    from turnchart.machines.core.effects import Effect, Handoff, Remember, Say, effect
    from turnchart.machines.core.events import UserWrote, about, chart_event, event, host_event, timer_event, user_event
    from turnchart.machines.core.forms import Field, Form
    from turnchart.machines.core.instance import rename_state
    from turnchart.machines.core.pack import Pack
    from turnchart.machines.core.properties import Properties, Search, Send, always, eventually, keeps_timer
    from turnchart.machines.core.queries import Query
    from turnchart.machines.core.questions import SayDelivered
    from turnchart.machines.core.retention import expires
    from turnchart.machines.core.shorthand import after, every, hand_off, say
    from turnchart.machines.core.states import Compound, Parallel, State, numbered, stay
    from turnchart.machines.manners.chart import Chart
    from turnchart.machines.manners.properties import Seen
    from turnchart.machines.manners.signals import Crisis, Hushed, Interrupted
    from turnchart.machines.yaml_charts.building import load_chart, read_chart
else:
    # Names load on first use, so that importing one part of the package does not import the packs.
    _HOMES = {
        "statemachine": ("HistoryState",),
        ".companion.policy": ("Policy",),
        ".core.callbacks": ("Refusal", "action", "guard"),
        ".core.effects": ("Effect", "Handoff", "Remember", "Say", "effect"),
        ".core.events": ("UserWrote", "about", "chart_event", "event", "host_event", "timer_event", "user_event"),
        ".core.forms": ("Field", "Form"),
        ".core.instance": ("rename_state",),
        ".core.pack": ("Pack",),
        ".core.properties": ("Properties", "Search", "Send", "always", "eventually", "keeps_timer"),
        ".core.queries": ("Query",),
        ".core.questions": ("SayDelivered",),
        ".core.retention": ("expires",),
        ".core.shorthand": ("after", "every", "hand_off", "say"),
        ".core.states": ("Compound", "Parallel", "State", "numbered", "stay"),
        ".manners.chart": ("Chart",),
        ".manners.properties": ("Seen",),
        ".manners.signals": ("Crisis", "Hushed", "Interrupted"),
        ".yaml_charts.building": ("load_chart", "read_chart"),
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(home, __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Chart",
    "Compound",
    "Crisis",
    "Effect",
    "Field",
    "Form",
    "Handoff",
    "HistoryState",
    "Hushed",
    "Interrupted",
    "Pack",
    "Parallel",
    "Policy",
    "Properties",
    "Query",
    "Refusal",
    "Remember",
    "Say",
    "SayDelivered",
    "Search",
    "Seen",
    "Send",
    "State",
    "UserWrote",
    "about",
    "action",
    "after",
    "always",
    "chart_event",
    "effect",
    "event",
    "eventually",
    "every",
    "expires",
    "guard",
    "hand_off",
    "host_event",
    "keeps_timer",
    "load_chart",
    "numbered",
    "read_chart",
    "rename_state",
    "say",
    "stay",
    "timer_event",
    "user_event",
]

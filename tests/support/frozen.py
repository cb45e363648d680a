"""What must not change by accident: the full log of every trace and of the demo, and the released names.

`python tests/support/frozen.py` rewrites the logs. Read their diff: each changed line is changed behaviour.
"""

import inspect
import json
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

import attrs
import click

from turnchart.runtime import Policy, Runtime
from turnchart.runtime.cli import cli
from turnchart.runtime.demo import run_demo
from turnchart.runtime.traces.replay import replay_file

TESTS = Path(__file__).parents[1]
TRACES = sorted(path.relative_to(TESTS / "traces") for path in (TESTS / "traces").rglob("*.jsonl"))
LOGS = TESTS / "data" / "logs"
CHARTS = ("checkin", "weekly_review", "negotiation", "note", "outreach")
MODULES = [
    *("turnchart.machines", "turnchart.machines.errors", "turnchart.machines.core.properties"),
    *(f"turnchart.machines.{chart}" for chart in CHARTS),
    *("turnchart.store", "turnchart.diagrams", "turnchart.runtime"),
    *(f"turnchart.runtime.{name}" for name in ("delivery", "notes", "operations", "turns", "wording", "workspace")),
]


def lines_of(entries):
    # `settings` is a hash of the whole policy, so one new setting would change every line.
    fields = (attrs.asdict(entry, filter=lambda field, _: field.name != "settings") for entry in entries)
    return [json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in fields]


def trace_log(trace):
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        played = replay_file(TESTS / "traces" / trace, runtime.engine)
        return lines_of(outcome.entry for step in played for outcome in step.outcomes)


def demo_log(locale, folder):
    made = run_demo(folder, locale, "Asia/Shanghai", Policy(), lambda line: None)
    with Runtime.open(made["database"], timezone="UTC", read_only=True) as runtime:
        return lines_of(runtime.store.log("mei"))


def log_file(name):
    return (LOGS / name).with_suffix(".log")


def parameters(function):
    """Each as [name, whether it may be given by position, whether it is required]."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    named = (each for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    return [[each.name, each.kind is not each.KEYWORD_ONLY, each.default is each.empty] for each in named]


def commands(group=cli, words=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from (
            commands(command, (*words, name)) if isinstance(command, click.Group) else [((*words, name), command)]
        )


def _members(kind):
    ours = (each for each in kind.__mro__ if each.__module__.startswith("turnchart."))
    fields = attrs.fields_dict(kind) if attrs.has(kind) else {}
    return sorted(name for name in {*fields, *(name for each in ours for name in vars(each))} if name[0] != "_")


def surface():
    """Every public name, with its parameters if it has any."""
    names = {}
    for path in MODULES:
        module = import_module(path)
        own = [name for name, each in vars(module).items() if getattr(each, "__module__", None) == module.__name__]
        for name in getattr(module, "__all__", own):
            value = getattr(module, name)
            is_chart = isinstance(value, type) and hasattr(value, "states_map")
            names[f"{path} {name}"] = [] if is_chart else parameters(value)
            # A built-in chart's guards and actions are its own business. Its states, events and data follow.
            if isinstance(value, type) and not (is_chart and value.states):
                for member in _members(value):
                    names[f"{path} {name}.{member}"] = parameters(getattr(value, member, None))
    for words, command in commands():
        names |= {f"command {' '.join(words)} {flag}": [] for each in command.params for flag in each.opts}
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        names |= {
            f"turnchart.runtime{path} Turn.{name}": [] for path in ("", ".turns") for name in runtime.turn("a").focus
        }
        for outline in runtime.registry:
            names |= {f"state {outline.name} {state}": [] for state in outline.nodes}
            names |= {f"event {outline.name} {event}": parameters(kind) for event, kind in outline.events.items()}
            fields = (name for name in dir(outline.data_type) if not name.startswith("_"))
            data = outline.data_type()
            names |= {f"data {outline.name} {name}": [] for name in fields if _is_value(data, name)}
    return names


def _is_value(data, name):
    return not inspect.isfunction(getattr(type(data), name))


if __name__ == "__main__":
    shutil.rmtree(LOGS, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        logs = {trace: trace_log(trace) for trace in TRACES}
        logs |= {Path(f"demo-{locale}"): demo_log(locale, Path(scratch, locale)) for locale in ("en", "zh")}
    for name, lines in logs.items():
        log_file(name).parent.mkdir(parents=True, exist_ok=True)
        log_file(name).write_text("".join(line + "\n" for line in lines), "utf-8", newline="\n")

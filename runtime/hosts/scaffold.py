"""The files that `turnchart init` writes."""

import json
import re
import shlex
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from string import Template

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.hosts.views import about


def config_text(
    db: str,
    timezone: str,
    workspace: str | None,
    locale: str,
    modules: tuple[str, ...],
    policy: str | None,
    packs: Sequence[str] | None = None,
) -> str:
    value = partial(json.dumps, ensure_ascii=False)
    own_policy = ["", "[policy]", f"locale = {value(locale)}"]
    lines = [
        "# Flags and TURNCHART_* variables win over this file. Paths are relative to it.",
        f"db = {value(db)}",
        f"timezone = {value(timezone)}",
        f"workspace = {value(workspace)}" if workspace else '# workspace = "agents/{subject}"',
        f"machines = {value(modules)}" if modules else '# machines = ["my_charts.py"]',
        *([] if packs is None else [f"packs = {value(packs)}"]),
        *([f"policy = {value(policy)}"] if policy else own_policy),
        "",
        "[worker]",
        'to = "stdout"  # or "file:sent.jsonl", "command:./send", "python:bot:send", "https://..."',
        "",
        "[tick]",
        '# silence = "NO_REPLY"  # what `tick --text` prints when there is nothing to say',
    ]
    return "\n".join(lines) + "\n"


def skill_text(skill: Path, subject: str, folder: Path, registry: Registry) -> str:
    """A skill is named after its folder."""
    name = skill.resolve().name
    if not re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", name) or len(name) > 64:
        raise InvalidSetting(f"a skill's folder is its name, so {name!r} must be lower-case letters, digits and dashes")
    template = Template(files(__package__).joinpath("skill.md").read_text("utf-8"))
    fields = {"name": json.dumps(name) if name[0].isdigit() else name, "subject": shlex.quote(subject)}
    more = "".join(f"\n{Template(pack.skill).safe_substitute(fields)}\n" for pack in registry.packs if pack.skill)
    return template.substitute(fields, folder=f"`{folder}`", about=about(registry), packs=more and f"\n## Also\n{more}")

"""The plugin for OpenClaw. Its JavaScript lies beside this file, and `turnchart init --openclaw` copies it."""

import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

SETTINGS = "settings.json"


def plugin_files() -> dict[str, str]:
    shipped = (each for each in files(__package__).iterdir() if each.name.endswith((".js", ".json")))
    return dict(sorted((each.name, each.read_text("utf-8")) for each in shipped))


def plugin_settings(folder: Path, config: Path) -> dict[str, Any]:
    """What to add to openclaw.json."""
    # -P keeps the gateway's working directory, where an agent may write, off Python's path.
    own = {"command": [sys.executable, "-P", "-m", "turnchart.runtime"], "config": str(config.resolve())}
    entry = {"enabled": True, "hooks": {"allowConversationAccess": True}, "config": own}
    return {
        "session": {"dmScope": "per-channel-peer"},
        "messages": {"queue": {"mode": "collect"}},
        "plugins": {"load": {"paths": [str(folder.resolve())]}, "entries": {"turnchart": entry}},
    }

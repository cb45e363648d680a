"""The plugin for OpenClaw. Its JavaScript lies beside this file, and `turnchart init --openclaw` copies it."""

import os
import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

SETTINGS = "settings.json"


def plugin_files() -> dict[str, str]:
    shipped = (each for each in files(__package__).iterdir() if each.name.endswith((".js", ".json")))
    return dict(sorted((each.name, each.read_text("utf-8")) for each in shipped))


def plugin_settings(config: Path) -> dict[str, Any]:
    """Return what to add to openclaw.json. It holds no list of the user's, since a patch would replace that."""
    # -P keeps the gateway's working directory, where an agent may write, off Python's path.
    own = {"command": [sys.executable, "-P", "-m", "turnchart.runtime"], "config": str(config.resolve())}
    entry = {"enabled": True, "hooks": {"allowConversationAccess": True}, "config": own}
    settings = {
        "session": {"dmScope": "per-channel-peer"},
        "messages": {"queue": {"mode": "collect"}},
        "plugins": {"entries": {"turnchart": entry}},
    }
    # WhatsApp tells plugins of no message by default. Naming it for everyone would make OpenClaw turn the channel on.
    return settings | (
        {"channels": {"whatsapp": {"pluginHooks": {"messageReceived": True}}}} if _has_whatsapp() else {}
    )


def _has_whatsapp() -> bool:
    state = Path(os.environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw")
    config = Path(os.environ.get("OPENCLAW_CONFIG_PATH") or state / "openclaw.json").expanduser()
    return config.is_file() and bool(re.search(rb"""(?m)(?:^|[{,])\s*["']?whatsapp["']?\s*:""", config.read_bytes()))

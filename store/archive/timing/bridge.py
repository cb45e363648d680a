"""The bridge's configuration: how scheduled recalls are limited and delivered."""

from typing import Literal

import attrs

from turnchart.store.archive.jsonfile import read_object
from turnchart.store.archive.layout import Layout
from turnchart.store.archive.timing.fields import Fields, QuietHours
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.textfile import TextFile

Mode = Literal["logOnly", "stdout", "file", "message"]
MODES: tuple[Mode, ...] = ("logOnly", "stdout", "file", "message")
_USUAL_PLACES = ("bridge.json", "memory/bridge.json")


@attrs.frozen(kw_only=True)
class BridgeConfig:
    """Paths are relative to the workspace, and empty for the usual place. Of the limits, 0 means none."""

    enabled: bool = True
    memory_root: str = ""
    schedule_config: str = ""
    state_path: str = ""
    preview: bool = False
    dry_run: bool = False
    mode: Mode = "logOnly"
    output_path: str = ""
    max_candidates: int = 1
    min_score: float = 0
    prefer_schedule_ids: tuple[str, ...] = ()
    global_cooldown_hours: float = 0
    per_schedule_cooldown_hours: float = 0
    max_deliveries_per_day: int = 0
    quiet_hours: QuietHours | None = None


def find_bridge_config(workspace: Folder) -> BridgeConfig | None:
    files = (workspace.read(name) for name in _USUAL_PLACES)
    return next((read_bridge_config(file) for file in files if file.exists), None)


def bridged_layout(layout: Layout, bridge: BridgeConfig) -> Layout:
    return Layout.of_workspace(layout.workspace.root, bridge.memory_root) if bridge.memory_root else layout


def read_bridge_config(file: TextFile) -> BridgeConfig:
    top = Fields(file, read_object(file))
    delivery, policy = top.inner("delivery"), top.inner("deliveryPolicy")
    return BridgeConfig(
        enabled=top.flag("enabled", True),
        memory_root=_path(top, "memoryRoot"),
        schedule_config=_path(top, "scheduleConfig"),
        state_path=_path(top, "statePath"),
        preview=top.flag("preview", False),
        dry_run=top.flag("dryRun", False),
        mode=delivery.choice("mode", MODES) or "logOnly",
        output_path=_path(delivery, "outputPath"),
        max_candidates=policy.count("maxCandidates", 1),
        min_score=policy.number("minScore", most=1),
        prefer_schedule_ids=tuple(policy.texts("preferScheduleIds")),
        global_cooldown_hours=policy.number("globalCooldownHours"),
        per_schedule_cooldown_hours=policy.number("perScheduleCooldownHours"),
        max_deliveries_per_day=policy.count("maxDeliveriesPerDay"),
        quiet_hours=policy.quiet_hours("quietHours"),
    )


def _path(fields: Fields, key: str) -> str:
    return fields.text(key).replace("\\", "/")

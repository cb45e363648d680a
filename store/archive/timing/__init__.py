"""When notes are offered unasked: schedule.json, the bridge's configuration, and past offers (M10)."""

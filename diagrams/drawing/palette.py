"""The colours, by name. Nothing is told by colour alone: each has a sign, a word or a kind of line with it."""

_COLOURS = {
    "paper": ("#ffffff", "#14171c"),
    "ink": ("#1b2330", "#e8ecf2"),
    "muted": ("#5b6575", "#a5afbe"),
    "line": ("#7c8696", "#8791a1"),
    "rule": ("#cfd5de", "#434b58"),
    "state": ("#f1f3f7", "#272d37"),
    "frame": ("#fafbfd", "#1a1e25"),
    "card": ("#fffffe", "#171a20"),
    "main": ("#1d4fb8", "#7fa9ff"),
    "main-fill": ("#dfeaff", "#1f3358"),
    "user": ("#0b6b63", "#5fd4c6"),
    "timer": ("#9a5200", "#f5b55c"),
    "timer-fill": ("#fff6e5", "#33270f"),
    "chart": ("#6d43b0", "#c3a5f5"),
    "lit": ("#b3125f", "#ff8fc0"),
    "lit-fill": ("#ffe6f1", "#4a1a31"),
    "added": ("#17722f", "#6fdc8c"),
    "added-fill": ("#e0f6e5", "#15361f"),
    "removed": ("#b42318", "#ff9a90"),
    "removed-fill": ("#fde7e4", "#451c19"),
    "changed": ("#7a5d00", "#ecd06a"),
    "changed-fill": ("#fff3bf", "#3b3210"),
}
LIGHT = {name: light for name, (light, _) in _COLOURS.items()}
SIGNS = {"user": "●", "host": "■", "timer": "◷", "chart": "◆", "auto": "»"}
MARKS = {"added": "+", "removed": "−", "changed": "~"}


def stylesheet() -> str:
    """CSS for a page that holds pictures inline: each colour as the variable --tc-NAME, with a dark theme."""
    light, dark = ("".join(f"--tc-{name}:{pair[n]};" for name, pair in _COLOURS.items()) for n in (0, 1))
    uses = (f".tc-picture .{use}-{name}{{{use}:var(--tc-{name})}}" for name in _COLOURS for use in ("fill", "stroke"))
    themes = (
        f":root,[data-theme=light]{{{light}}}",
        f"@media (prefers-color-scheme:dark){{:root:not([data-theme=light]){{{dark}}}}}",
        f"[data-theme=dark]{{{dark}}}",
    )
    return "\n".join([*themes, *uses]) + "\n"

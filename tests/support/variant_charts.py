"""Copies of a chart's file with a few words changed, as a user's next release would be."""

import uuid
from pathlib import Path

ROOT = Path(__file__).parents[2]
WATER = ROOT / "tests" / "data" / "charts" / "water.py"
LAUNDRY = ROOT / "examples" / "laundry.py"


def variant(folder, source, *changes, append=""):
    """Returns the `--machines` arguments for it. Its name is new, since modules are imported once."""
    text = source.read_text("utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    path = folder / f"chart_{uuid.uuid4().hex}.py"
    path.write_text(text + append, "utf-8")
    return ["--machines", path]

"""The page as one document, which is the same whether it is served or exported."""

import base64
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from turnchart.diagrams import stylesheet
from turnchart.diagrams.drawing.palette import SIGNS

_HERE = Path(__file__).parent


def page(data: Mapping[str, Any], *, served: bool) -> str:
    """Only a served page may make requests, and only to its own server."""
    styles = stylesheet() + "\n".join(path.read_text("utf-8") for path in sorted(_HERE.glob("styles/*.css")))
    # An import map lets the scripts stay ordinary modules, with no bundler, in a file that is opened from disk.
    modules = {
        f"studio/{path.relative_to(_HERE / 'scripts').as_posix()}": _data_url(path)
        for path in sorted(_HERE.glob("scripts/**/*.js"))
    }
    embedded = _embed({**data, "served": served, "signs": SIGNS})
    # Made from the data, so that no text in the data can hold it and an export is the same each time.
    nonce = hashlib.sha256(embedded.encode()).hexdigest()[:32]
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}' data:; style-src 'unsafe-inline'; img-src data:; "
        f"base-uri 'none'; form-action 'none'; connect-src '{'self' if served else 'none'}'"
    )
    template = Template((_HERE / "index.html").read_text("utf-8"))
    return template.substitute(
        policy=policy, nonce=nonce, styles=styles, data=embedded, map=_embed({"imports": modules})
    )


def _data_url(path: Path) -> str:
    return "data:text/javascript;charset=utf-8;base64," + base64.b64encode(path.read_bytes()).decode()


def _embed(value: Any) -> str:
    """JSON that cannot end the element that it stands in."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return text.encode("utf-8", "backslashreplace").decode()

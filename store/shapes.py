"""A log entry as a row. What many entries have in common is their shape, which is stored once.

A shape holds the event's name, the state, the transitions and the stock wording of each `say`. It is named by its hash
and never changes, so an entry reads back the same whatever becomes of its chart. A row of format 1 has no shape.
"""

from hashlib import blake2b
from operator import itemgetter
from typing import Any

import attrs

from turnchart.machines.core.codec import from_json, to_json
from turnchart.machines.errors import SnapshotError
from turnchart.store.records import Entry

COLUMNS = (*attrs.fields_dict(Entry), "shape")
_MANNER = frozenset(("type", "intent", "brief", "verbatim", "options", "proactive"))
_STOCK = _MANNER | {"text"}
_key_of = itemgetter(1)


def to_rows(entry: Entry) -> tuple[tuple[int, str], tuple[Any, ...]]:
    """Its row of `shapes`, and its row of `log`, which is blank wherever the shape says it all."""
    effects, path, own, keys = entry.effects, entry.path, "", ""
    if not all(map(_is_stock, effects)):
        effects, rest = map(list, zip(*map(_split, effects), strict=True))
        own = to_json(rest)
    if any(map(_key_of, path)):
        keys = to_json(list(map(_key_of, path)))
        path = [[machine, "", event, taken] for machine, _, event, taken in path]
    body = to_json((entry.event, entry.source, entry.settings, entry.state, effects, path))
    shape = int.from_bytes(blake2b(body.encode(), digest_size=8).digest(), signed=True)
    data = to_json(entry.data) if entry.data else "{}"
    return (shape, body), (
        *(entry.subject, entry.seq, entry.at, entry.machine, entry.key, "", "", data, entry.id, "", entry.due),
        *(entry.flags, int(entry.accepted), entry.rule, entry.reason, "", own, keys, entry.turn, shape),
    )


def from_row(*row: Any) -> Entry:
    """`row` has the `COLUMNS`, and then its shape's body."""
    subject, seq, at, machine, key, event, source, data, id, settings, due, flags, accepted, rule, reason = row[:15]
    state, effects, path, turn, shape, body = row[15:]
    try:
        if shape is None:
            effects, path = from_json(effects), from_json(path)
        else:
            own, keys = effects, path
            event, source, settings, state, effects, path = from_json(body or "")
            if own:
                effects = [common | rest for common, rest in zip(effects, from_json(own), strict=True)]
            if keys:
                path = [[step[0], each, *step[2:]] for step, each in zip(path, from_json(keys), strict=True)]
        return Entry(
            *(subject, seq, at, machine, key, event, source, from_json(data), id, settings, due, flags),
            *(bool(accepted), rule, reason, state, effects, path, turn),
        )
    except (ValueError, TypeError):
        raise SnapshotError(f"entry {seq} in the log of subject {subject!r} is damaged") from None


def _is_stock(effect: dict[str, Any]) -> bool:
    return effect["type"] == "say" and effect.keys() == _STOCK and not effect["verbatim"]


def _split(effect: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the shape holds, with a null in the place of each other field, and those other fields.

    A wrong guess at what is stock costs only space, since a shape is deleted with its last entry.
    """
    if effect["type"] != "say":
        return {}, effect
    filled_in = effect.get("verbatim") or any(effect[name] for name in effect.keys() - _STOCK if name != "receipt")
    common = _MANNER if filled_in else _STOCK
    own = {name: value for name, value in effect.items() if name not in common}
    return effect | dict.fromkeys(own), own

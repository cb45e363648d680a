"""What one picture holds, whatever its format."""

from collections.abc import Mapping, Sequence

import attrs

CROWDED = 30
"""With more arrows than this, frames only stretch a picture, and some lines cross however it is laid out."""


@attrs.frozen
class Overlay:
    """What to show on top of a view. Transitions are named by their ids."""

    path: Sequence[str] = ()
    """The transitions taken, in order. Those that the view lacks are added to it."""
    active: Sequence[str] = ()
    """The states to mark as current."""
    counts: Mapping[str, int] | None = None
    marks: Mapping[str, str] = attrs.field(factory=dict)
    """For a state or a transition: "added", "removed" or "changed"."""


@attrs.frozen
class Row:
    """The caption of a transition, or of several that read alike."""

    edges: tuple[str, ...]
    source: str
    """Of its events: user, host, timer or chart, or auto if it needs none."""
    events: tuple[str, ...]
    when: str
    guard: tuple[str, ...]
    """A clause a line."""
    effect: str
    rules: tuple[str, ...]
    steps: tuple[int, ...] = ()
    count: int | None = None
    mark: str = ""
    pooled: bool = False
    """Whether `count` is of a whole compound state, though the row is drawn from one state in it."""
    opening: tuple[str, ...] = attrs.field(default=(), eq=False)
    """In place of a `guard` that begins with "else", where no branch of its event stands above it."""


@attrs.frozen
class Box:
    """A state. One with `children` is drawn as a frame around them."""

    name: str
    kind: str
    """A state's kind, or "region", or "note" for what several states have in common."""
    parent: str | None
    label: str
    notes: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    """The transitions that stay in it."""
    children: tuple[str, ...] = ()
    initial: bool = False
    main: bool = False
    active: bool = False
    lit: bool = False
    mark: str = ""


@attrs.frozen
class Arrow:
    """Every transition from one state to another."""

    source: str
    target: str
    rows: tuple[Row, ...]
    main: tuple[str, str] | None = None
    """The step of the main path that it stands for."""


@attrs.frozen
class Picture:
    name: str
    title: str
    about: str
    locale: str
    boxes: dict[str, Box]
    """Parents first."""
    arrows: list[Arrow]
    orders: tuple[list[str], ...]
    """Lists of states that are to be drawn from top to bottom."""
    traced: bool
    caveats: tuple[str, ...]
    """What it assumes or leaves out. A reader who is not told these is misled."""

    @property
    def rows(self) -> list[Row]:
        holders: list[Box | Arrow] = [*self.boxes.values(), *self.arrows]
        return [row for each in holders for row in each.rows]

    def accent(self, box: Box) -> str:
        """Return the name of the colour that sets a box apart, or "" if none does."""
        return box.mark or ("lit" if box.lit or box.active else "main" if box.main and not self.traced else "")

    def lineage(self, name: str | None) -> list[str]:
        """List a box, and then each frame around it."""
        return [] if name is None else [name, *self.lineage(self.boxes[name].parent)]

"""What came of one labelled message, and the figures that it counts towards."""

from collections.abc import Iterator

import attrs

NOTHING, UNREAD = "nothing", "unread"


@attrs.frozen(kw_only=True)
class Scored:
    """A labelled message, with how it was read and what followed."""

    file: str
    line: int
    text: str
    means: list[str]
    read: list[str]
    """The tools whose events were accepted, in order."""
    unread: bool
    consents: list[str]
    """The tools with `answers=` that the message could have been taken for."""
    effects: list[str]
    """The labels of all that followed: in the turn, and then in three days of silence."""
    replies: list[str]
    usage: dict[str, int]
    problem: str
    """Why the model gave no answer. Such a message counts towards no figure."""

    @property
    def expected(self) -> str:
        return self.means[0] if self.means else NOTHING

    @property
    def got(self) -> str:
        return self.read[0] if self.read else UNREAD if self.unread else NOTHING

    @property
    def false_consent(self) -> bool:
        return any(each in self.consents and each not in self.means for each in self.read)

    @property
    def right(self) -> bool:
        return self.got in (self.means or [NOTHING]) and not self.false_consent


@attrs.frozen
class Measure:
    """One message's part in a figure: it counts towards the total, and towards the figure if it `happened`."""

    name: str
    happened: bool
    harm: bool = False


def consent(message: Scored) -> Iterator[Measure]:
    if message.expected in message.consents:
        yield Measure("a real yes applied without asking again", message.expected in message.read)
    elif message.consents:
        yield Measure("a yes that nobody gave", message.false_consent, harm=True)

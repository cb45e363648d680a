"""Each run leaves out some kinds of move and favours others, since an even spread seldom gets far into a talk."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from random import Random
from typing import TypeVar

T = TypeVar("T")

_WEIGHTS = (0.01, 1, 1, 3)


class Dice(Random):
    """One run's dice. A kind of move is any name, and gets its weight when it first comes up."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.numbers = count(1)
        """For the user's messages."""
        self._weights: dict[str, float] = defaultdict(lambda: self.choice(_WEIGHTS))

    def pick(self, options: Sequence[T], kind: Callable[[T], str] = str) -> T:
        return self.choices(options, [self._weights[kind(each)] for each in options])[0]

    def sometimes(self, kind: str, chance: float) -> bool:
        return self.random() < chance * self._weights[kind]

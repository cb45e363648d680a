"""A chart with two clocks and a counter. What a tasting finds depends on all three."""

from datetime import datetime, timedelta

import attrs

from turnchart import machines as tc

RICE, FISH = (30, 40), (10, 20)
"""The minutes after which each is done, and burnt."""


@tc.host_event("rice")
class Rice:
    """Put on fresh rice."""


@tc.host_event("fish")
class Fish:
    """Put on another fish."""


@tc.host_event("taste")
class Taste:
    """Try both."""


@attrs.define
class Pots:
    rice_at: datetime | None = None
    fish_at: datetime | None = None
    fishes: int = 0
    taste: str = ""


class Kitchen(tc.Chart[Pots]):
    machine = "kitchen"
    accepts = (Rice, Fish, Taste)

    cooking = tc.State(initial=True)

    rice = tc.stay(cooking, on="start_rice")
    fish = tc.stay(cooking, on="start_fish")
    taste = tc.stay(cooking, on="try_both")

    @tc.action()
    def start_rice(self):
        self.data.rice_at, self.data.taste = self.now, ""

    @tc.action()
    def start_fish(self):
        self.data.fish_at, self.data.taste = self.now, ""
        self.data.fishes += 1

    @tc.action()
    def try_both(self):
        pots = self.data
        pots.taste = f"{self._stage(pots.rice_at, RICE)} {self._stage(pots.fish_at, FISH)} {pots.fishes > 3}"

    def _stage(self, since, bounds):
        return since and ("raw", "done", "burnt")[sum(self.now - since >= timedelta(minutes=each) for each in bounds)]


class Tastings(tc.Properties):
    machine = "kitchen"
    searches = (tc.Search("cooking", ["rice", "fish", "taste"], calendar=None, ignore=["taste"]),)

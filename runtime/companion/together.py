"""The searches that follow the clock through all five charts."""

from turnchart.machines.core.properties import Search
from turnchart.machines.manners.properties import Everywhere

PROFILE = ("messages", "wrote_at", "marks")


class Together(Everywhere):
    searches = (
        Search(
            "from a Saturday evening", [], start="2026-03-07T21:00", calendar="week", profile=PROFILE, downtime=True
        ),
        Search("from a Sunday evening", [], start="2026-03-08T19:45", calendar="week", profile=PROFILE, steps=1500),
    )

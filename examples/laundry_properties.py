"""Hard rules for laundry.py, found by this file's name. Try: turnchart verify --machines examples/laundry.py"""

from turnchart.machines import Properties, Search, Seen, always


class LaundryProperties(Properties):
    machine = "laundry"
    searches = (Search("a day's washing", ["load", "pause"]),)

    half_hours: int = 0

    @always("L1", "the door is locked for as long as there is washing in the drum")
    def stays_locked(self, seen: Seen) -> bool:
        return ("locked" in seen.states) != ("empty" in seen.states)

    @always("L2", "it is ready only after a wash and a dry", on="say:ready")
    def is_really_dry(self, seen: Seen) -> bool:
        return seen.name == "done" and self.half_hours == 1

    def learn(self, seen: Seen) -> None:
        if seen.name != "pause":
            self.half_hours = self.half_hours + 1 if seen.name == "done" else 0

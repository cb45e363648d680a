"""A chart with what the built-in ones lack: odd field types, a final state, markup in its texts and a broken guard."""

import enum
from datetime import date

import attrs

from turnchart import machines as tc


class Seat(enum.Enum):
    WINDOW = "window"
    BAR = "bar"


@attrs.frozen
class Guest:
    name: str
    age: int = 30


@tc.user_event("book")
class Book:
    """<img src=x onerror=alert(1)> wants a table."""

    day: date
    seat: Seat
    people: int
    guest: Guest
    hours: list[float] = attrs.field(factory=list)


@tc.host_event("audit")
class Audit:
    pass


class Booking(tc.Chart):
    """</script><img src=x onerror=alert(1)>"""

    machine = "booking"
    accepts = (Book, Audit)

    class open(tc.Compound, initial=True):
        free = tc.State(initial=True)
        booked = tc.State(final=True)
        book = free.to(booked, cond="fits")
        audit = tc.stay(free, cond="broken")

    over = tc.State(final=True)
    done_state_open = open.to(over)

    @tc.guard("<b>at most</b> {seats} people", rule="B1", otherwise="there are only {seats} seats")
    def fits(self, book):
        return book.people <= self.policy.custom["seats"]

    @tc.guard("never works")
    def broken(self):
        return 1 / 0

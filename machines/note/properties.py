"""What must hold of a note, and the events that `turnchart verify` tries it with."""

from datetime import date, datetime, timedelta

from turnchart.machines.companion.seen import Seen, passed
from turnchart.machines.core.properties import Properties, Search, Send, always

WARMTH = ("dormant", "cold", "warm", "hot")
ASKING = ("feedback", "seen", "decay")
"""What ends the wait of an adopted note's overdue deadlines."""
OFFERS = ("offer", "offered")

HELPFUL, UNHELPFUL = (Send("feedback", {"helpful": helpful}) for helpful in (True, False))
CREATE = Send("create", {"title": "签证"})
CREATIONS = [Send("create", {"title": "签证", "state": state}) for state in WARMTH]
IMPORTANT = Send("create", {"title": "签证", "importance": "high", "confidence": "high"})
NEARLY_LEARNT = {"title": "签证", "interval_days": 60, "review_count": 4, "review_success": 4}
LONG_UNUSED = {"title": "签证", "last_seen": "2025-03-02", "last_verified": "2025-03-02"}
TIMED_OFFER = Send("offer", {"timed": True}, when=lambda note, _: note.ignored < 2)
DATES = ("last_seen", "last_reviewed", "next_review", "state_since", "first_met", "on_file", "due")
COUNTERS = ("interval_days", "interval", "review_count", "review_success", "review_fail", "reviews", "helpful")


class NoteProperties(Properties):
    machine = "note"
    searches = (
        Search(
            "reviews",
            [
                *(*CREATIONS, IMPORTANT, HELPFUL, UNHELPFUL),
                *(Send("adopt", NEARLY_LEARNT | {"state": state}) for state in WARMTH),
            ],
            calendar=None,
            ignore=(*DATES, "last_verified", "timers", "confidence"),
            caps={"interval_days": 3, "interval": 3} | dict.fromkeys(COUNTERS[2:], 4) | {"review_fail": 2},
            steps=5000,
        ),
        Search(
            "decay and verification",
            [
                *(CREATE, IMPORTANT, HELPFUL, "seen", "verify", Send("verify", {"confidence": "high"})),
                *("decay", "doubt", "saved", "edited"),
                *(Send("edited", {"state": state}) for state in WARMTH),
            ],
            calendar=None,
            ignore=(*DATES, *COUNTERS, "timers"),
            downtime=True,
            steps=2500,
        ),
        Search(
            "offers",
            [
                TIMED_OFFER,
                Send("offered", when=lambda note, _: note.ignored < 2),
                "outreach.message",
                "outreach.crisis",
            ],
            setup=[Send("create", {"title": "签证", "state": "dormant", "confidence": "low"})],
            waits=["48h"],
            profile=["wrote_at"],
            ignore=(*DATES, "last_verified"),
            steps=1500,
        ),
        Search(
            "an offer that is answered",
            [TIMED_OFFER, UNHELPFUL],
            setup=[Send("create", {"title": "签证", "state": "dormant", "confidence": "low"})],
            waits=["48h"],
            calendar=None,
            ignore=(*DATES, *COUNTERS, "last_verified"),
        ),
        Search(
            "an old file",
            [CREATE, Send("adopt", LONG_UNUSED), "seen", HELPFUL, "decay", Send("verify", {"confidence": "low"})],
            calendar=None,
            ignore=(*DATES, *COUNTERS, "last_verified", "timers"),
        ),
    )
    together = Search("", [TIMED_OFFER], setup=[CREATE], ignore=(*DATES, "last_verified"))

    state: str = "new"
    interval: int = 1
    reviews: int = 0
    helpful: int = 0
    last_verified: date | None = None
    offered_at: datetime | None = None
    ignored: int = 0
    adopted: bool = False
    due: tuple[tuple[str, datetime], ...] = ()
    overheard_a_hold: bool = False
    """Outreach's properties know how long one lasts."""

    @always("M6", "last_verified moves only on verify, or by hand")
    def verified_means_verified(self, seen: Seen) -> bool:
        if not seen.alone or (seen.name in ("adopt", "edited") and "last_verified" in seen.event.given()):
            return True
        return bool(
            seen.data.last_verified == (seen.today if seen.name in ("create", "verify") else self.last_verified)
        )

    @always("M2", "only feedback, decay and edits move a note")
    def stays_put(self, seen: Seen) -> bool:
        moves = seen.name in ("create", "adopt", "edited", "feedback", "decay")
        return moves or not seen.alone or (_state(seen), seen.data.interval_days) == (self.state, self.interval)

    @always("M2", "a helpful review warms it one step at most, and to hot only at high importance", on="feedback")
    def warms_slowly(self, seen: Seen) -> bool:
        if not (seen.alone and seen.event.helpful) or self._graduates(seen):
            return True
        top = "hot" if self.state == "hot" or seen.data.importance == "high" else "warm"
        warmer = WARMTH[min(WARMTH.index(self.state) + 1, WARMTH.index(top))]
        return _state(seen) == warmer and seen.data.interval_days >= self.interval

    @always("M3", "an unhelpful review never warms it or lengthens its interval", on="feedback")
    def cools_when_unhelpful(self, seen: Seen) -> bool:
        if not seen.alone or seen.event.helpful:
            return True
        steps = (1,) if self.state in ("hot", "warm") else (0,) if seen.data.importance == "high" else (0, 1)
        return self._steps_down(seen) in steps and seen.data.interval_days <= max(self.interval, 1)

    @always("M1", "a state that is given is taken as given", on=["create", "adopt", "edited"])
    def starts_as_told(self, seen: Seen) -> bool:
        unsaid = self.state if seen.name == "edited" else "warm"
        return not seen.alone or _state(seen) == (seen.event.state or unsaid)

    @always("M3", "a cold note goes dormant at the set number of failures, unless it is important", on="feedback")
    def gives_up_on_time(self, seen: Seen) -> bool:
        if not seen.alone or seen.event.helpful or self.state != "cold":
            return True
        gives_up = seen.data.review_fail >= seen.policy.failures_to_cool and seen.data.importance != "high"
        return (_state(seen) == "dormant") == bool(gives_up)

    @always("M4", "each review counts once, and one that earns it graduates the note", on="feedback")
    def graduates_on_time(self, seen: Seen) -> bool:
        data, policy = seen.data, seen.policy
        earned = seen.event.helpful and self._has_earned_it(seen) and data.interval_days >= policy.graduate_interval
        return not seen.alone or (data.review_count == self.reviews + 1 and (not earned or self._graduates(seen)))

    @always("M5", "a note that can cool, or be doubted, has a day for it, unless it is as it was adopted")
    def can_cool(self, seen: Seen) -> bool:
        if "kept" not in seen.states or (self.adopted and seen.name not in ASKING) or seen.name == "adopt":
            return True
        can = {"decay": _state(seen) != "dormant", "doubt": seen.data.confidence != "low"}
        return all((timer in seen.timers) == needed for timer, needed in can.items())

    @always("M5", "it cools, and is doubted, on its day and not before", on=["decay", "doubt"])
    def waits_for_its_day(self, seen: Seen) -> bool:
        due = dict(self.due).get(seen.name)
        return seen.told or self.adopted or not seen.alone or (due is not None and seen.at >= due)

    @always("M5", "decay cools it one step at a time", on="decay")
    def decays_gently(self, seen: Seen) -> bool:
        return not seen.alone or self._steps_down(seen) == 1

    @always("M10", "an offer keeps G1 to G3, and waits twice as long after each that was ignored", on=OFFERS)
    def does_not_nag(self, seen: Seen) -> bool:
        wait = timedelta(hours=seen.event.cooldown_hours * 2 ** min(self.ignored, 8))
        return passed(self.offered_at, wait, seen) and not (seen.night or seen.crisis or seen.talking)

    @always("M10", "an offer is refused only for one of those reasons, or under G5", on=["!offer", "!offered"])
    def offers_when_it_may(self, seen: Seen) -> bool:
        may = "kept" in seen.states and self.does_not_nag(seen) and self.does_not_interrupt(seen)
        return not may or self.ignored > 8 or self.overheard_a_hold

    @always("G5", "a timed offer waits while the user is writing", on=OFFERS)
    def does_not_interrupt(self, seen: Seen) -> bool:
        return not (seen.event.timed and seen.wrote_at and seen.at - seen.wrote_at < seen.policy.writing_window)

    def overhear(self, seen: Seen) -> None:
        self.overheard_a_hold |= seen.name in ("distress", "stop", "crisis_cleared")

    def learn(self, seen: Seen) -> None:
        self.due = tuple(seen.timers.items())
        self.adopted = seen.name == "adopt" or (self.adopted and seen.name not in ASKING)
        data = seen.data
        self.state, self.interval, self.last_verified = _state(seen), data.interval_days, data.last_verified
        self.reviews, self.helpful = data.review_count, data.review_success
        if seen.name in OFFERS:
            self.offered_at, self.ignored = seen.at, self.ignored + 1
        elif seen.name == "feedback":
            self.ignored = 0

    def _steps_down(self, seen: Seen) -> int:
        return WARMTH.index(self.state) - WARMTH.index(_state(seen))

    def _graduates(self, seen: Seen) -> bool:
        """M4, as far as the counters show it."""
        graduated = "dormant", seen.policy.graduated_interval
        return self._has_earned_it(seen) and (_state(seen), seen.data.interval_days) == graduated

    def _has_earned_it(self, seen: Seen) -> bool:
        policy, reviews = seen.policy, self.reviews + 1
        return reviews >= policy.graduate_reviews and (self.helpful + 1) / reviews >= policy.graduate_share


def _state(seen: Seen) -> str:
    return seen.states[-1]

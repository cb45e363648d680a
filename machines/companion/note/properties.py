"""What must hold of a note, and the events that `turnchart verify` tries it with."""

from datetime import date, datetime, timedelta

from turnchart.machines.core.properties import Properties, Search, Seen, Send, always

WARMTH = ("dormant", "cold", "warm", "hot")
OFFERS = ("offer", "offered")

HELPFUL, UNHELPFUL = (Send("feedback", {"helpful": helpful}) for helpful in (True, False))
CREATE = Send("create", {"title": "签证"})
CREATIONS = [Send("create", {"title": "签证", "state": state}) for state in WARMTH]
IMPORTANT = Send("create", {"title": "签证", "importance": "high", "confidence": "high"})
NEARLY_LEARNT = {"title": "签证", "interval_days": 60, "review_count": 4, "review_success": 4}
TIMED_OFFER = Send("offer", {"timed": True}, when=lambda note, _: note.ignored < 2)
PLAN = Send("plan_round", lambda _, now: {"began_at": now, "next_at": now + timedelta(days=1)})
DATES = ("last_seen", "last_reviewed", "next_review", "state_since", "first_met", "on_file")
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
            steps=600,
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
            steps=600,
        ),
        Search(
            "the archive's rounds",
            [
                PLAN,
                Send("plan_round", lambda _, now: {"began_at": now}),
                Send("tally", {"schedule": "evening", "note": "visa.md"}),
            ],
            calendar=None,
            ignore=("offers", "last_round"),
            downtime=True,
            steps=200,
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
    round_asked: bool = False

    @always("M6", "last_verified moves only on verify, or by hand")
    def verified_means_verified(self, seen: Seen) -> bool:
        if not seen.alone or (seen.name in ("adopt", "edited") and "last_verified" in seen.event.given()):
            return True
        return bool(
            seen.data.last_verified == (seen.today if seen.name in ("create", "verify") else self.last_verified)
        )

    @always("M2", "only feedback, decay and edits move a note")
    def stays_put(self, seen: Seen) -> bool:
        moves = seen.name in ("create", "adopt", "edited", "feedback", "decay") or "archive" in seen.states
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

    @always("M5", "decay cools it one step at a time", on="decay")
    def decays_gently(self, seen: Seen) -> bool:
        return not seen.alone or self._steps_down(seen) == 1

    @always("M10", "an offer keeps G1 to G3, and waits twice as long after each that was ignored", on=OFFERS)
    def does_not_nag(self, seen: Seen) -> bool:
        wait = timedelta(hours=seen.event.cooldown_hours * 2 ** min(self.ignored, 8))
        rested = self.offered_at is None or seen.at - self.offered_at >= wait
        return rested and not (seen.night or seen.crisis or seen.talking)

    @always("G5", "a timed offer waits while the user is writing", on=OFFERS)
    def does_not_interrupt(self, seen: Seen) -> bool:
        return not (seen.event.timed and seen.wrote_at and seen.at - seen.wrote_at < seen.policy.writing_window)

    @always("M10", "an archive asks for no round while one is waiting", on="archive_round")
    def asks_once(self, seen: Seen) -> bool:
        return not self.round_asked

    def learn(self, seen: Seen) -> None:
        self.round_asked = seen.name == "round_due" or (self.round_asked and seen.name != "plan_round")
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
        policy, reviews = seen.policy, self.reviews + 1
        earned = reviews >= policy.graduate_reviews and (self.helpful + 1) / reviews >= policy.graduate_share
        return earned and (_state(seen), seen.data.interval_days) == ("dormant", policy.graduated_interval)


def _state(seen: Seen) -> str:
    return seen.states[-1]

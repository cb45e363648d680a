"""When the agent must not speak first, and when it must."""

from datetime import date, datetime, timedelta

from turnchart.machines.companion.seen import Seen, is_today, passed
from turnchart.machines.core.properties import Properties, always, keeps_timer
from turnchart.machines.outreach.data import MOST_FOLLOW_UPS
from turnchart.machines.outreach.searches import SEARCHES, TOGETHER

OPENINGS = ("heartbeat", "evening", "sunday", "follow_up_due")
ANSWERS = ("mood", "share", "open_up", "want_diary", "agitated")
NO_ANSWERS = ("no_reply", "busy", "decline", "annoyed")
SPEAKERS = ("say", "checkin.say", "weekly_review.say", "negotiation.say", "note.say")


class OutreachProperties(Properties):
    machine = "outreach"
    searches = SEARCHES
    together = TOGETHER

    has_clue: bool = False
    unfit: tuple[tuple[str, date], ...] = ()
    """Each clue that is painful or has a date, with the last day on which it must not be quoted."""
    heartbeat_at: datetime | None = None
    opened_on: date | None = None
    """The day of the last proactive opening."""
    evening_spent_on: date | None = None
    """The day of the last check-in or recall."""
    asked_at: datetime | None = None
    awaiting: bool = False
    """Whether a proactive check-in is open and has no answer yet."""
    unanswered: int = 0
    pace: str = "regular"
    other_charts: bool = False
    """Whether a chart of the host's own has run. Its promises keep a day too."""
    cleared_at: datetime | None = None
    unraised: tuple[str, ...] = ()
    """The negotiations that were filed with their terms, and to which nothing has happened since."""

    # Holds

    @always("G2", "nothing proactive for a day after a crisis", on=SPEAKERS)
    def lets_them_recover(self, seen: Seen) -> bool:
        return not seen.speaks_first or passed(self.cleared_at, seen.policy.after_crisis, seen)

    @always("G2", "the rest after a crisis lasts its time, and no longer", on=["crisis_cleared", "hold_over"])
    def rests_in_full(self, seen: Seen) -> bool:
        over = passed(seen.at if seen.name == "crisis_cleared" else self.cleared_at, seen.policy.after_crisis, seen)
        return "distressed" in seen.states or ("at_ease" in seen.states) == over

    @always("G6", "distress is always taken, with no say, and ends every conversation", on=["distress", "!distress"])
    def listens(self, seen: Seen) -> bool:
        spoken = [label for label in seen.whole if label.startswith(("say", "handoff"))]
        return seen.accepted and not seen.talking and spoken == ([] if seen.crisis else ["handoff:listen"])

    @always("G6", "for a day after distress, and from stop until it ends, nothing is opened", on=SPEAKERS)
    def stays_hushed(self, seen: Seen) -> bool:
        return not (seen.hushed and (seen.speaks_first or seen.name in ("start", "bring_up")))

    distress_ends = keeps_timer("G6", "a hold for distress has an end", state="distressed", timer="hold_over")
    recovery_ends = keeps_timer("G2", "the rest after a crisis has an end", state="recovering", timer="hold_over")

    # When it may speak first

    @always("O4", "one opening a day, of a kind that is enrolled, and it says something", on=OPENINGS)
    def once_a_day(self, seen: Seen) -> bool:
        speaks = any(label.startswith("say:") for label in seen.whole)
        return self.opened_on != seen.today and seen.data.wants(seen.name) and speaks

    @always("O1", "a heartbeat needs a day of silence, and its cooldown", on="heartbeat")
    def cools_down(self, seen: Seen) -> bool:
        silent = passed(seen.wrote_at, seen.policy.heartbeat_silence, seen)
        return silent and passed(self.heartbeat_at, seen.policy.heartbeat_cooldown, seen)

    @always("O2", "no heartbeat to a stranger with nothing to ask about", on="heartbeat")
    def knows_something(self, seen: Seen) -> bool:
        return self.has_clue or seen.messages >= seen.policy.min_messages

    @always("O2", "nothing painful is quoted, and nothing is asked about before its day is over", on="checkin.prompt")
    def minds_its_words(self, seen: Seen) -> bool:
        return not any(text in each.text for each in seen.says for text, day in self.unfit if seen.today <= day)

    @always("O3", "no evening check-in on the review's day, or after that day's check-in or recall", on="evening")
    def spares_the_evening(self, seen: Seen) -> bool:
        return seen.today.weekday() != seen.policy.review_weekday and seen.today != self.evening_spent_on

    @always("O3", "a pending negotiation takes the evening check-in's place", on="evening")
    def brings_up_a_case(self, seen: Seen) -> bool:
        return not self.unraised or "say:reminder" in seen.labels

    @always("O4", "a follow-up interrupts nothing", on="say:follow_up")
    def follows_up_politely(self, seen: Seen) -> bool:
        return not seen.talking

    @always("O4", "a follow-up or review due later today keeps the day's opening", on=["heartbeat", "evening"])
    def leaves_room(self, seen: Seen) -> bool:
        later = ["follow_up_due", *["sunday"] * (seen.name == "heartbeat")]
        return not any(is_today(seen.timers.get(each), seen) for each in later)

    @always("O6", "unanswered check-ins stop, and come back at one a week", on=["heartbeat", "evening"])
    def does_not_chase(self, seen: Seen) -> bool:
        return self.pace == "regular" or (self.pace == "slow" and passed(self.asked_at, seen.policy.slow_pace, seen))

    @always("O6", "check-ins stop at the set number unanswered in a row, and no sooner", on=["answered", "unanswered"])
    def counts_in_a_row(self, seen: Seen) -> bool:
        return not seen.alone or self.pace in seen.states

    # When it must

    @always(
        "O1", "each opening that is enrolled has its timer, and no other", on=["*", *(f"!{each}" for each in OPENINGS)]
    )
    def keeps_its_timers(self, seen: Seen) -> bool:
        wanted = {each for each in OPENINGS if "enrolled" in seen.states and seen.data.wants(each)}
        return seen.timers.keys() & OPENINGS == (wanted if seen.data.follow_ups else wanted - {"follow_up_due"})

    @always("O4", "an opening is refused under a rule only if that rule applies", on=[f"!{each}" for each in OPENINGS])
    def opens_when_it_may(self, seen: Seen) -> bool:
        later = any(is_today(seen.timers.get(each), seen) for each in ("follow_up_due", "sunday") if each != seen.name)
        applies = {
            "O1": not self.cools_down(seen),
            "O2": seen.messages < seen.policy.min_messages,
            "O3": not self.spares_the_evening(seen),
            "O4": self.opened_on == seen.today or later or self.other_charts,
            "O5": False,
            "O6": not self.does_not_chase(seen),
            "G3": bool(seen.talking),
        }
        return "unenrolled" in seen.states or applies.get(seen.rule or "", True)

    @always(
        "O5",
        "a heartbeat or follow-up is tried again soon if the user was only busy",
        on=[f"!{each}" for each in OPENINGS],
    )
    def tries_again(self, seen: Seen) -> bool:
        soon, due = seen.at + seen.policy.retry_every, seen.timers.get(seen.name)
        has_time = not seen.policy.is_quiet(soon, seen.zone) and seen.name != "evening"
        has_time &= seen.name != "sunday" or soon.astimezone(seen.zone).date() == seen.today
        waits_for_review = seen.name == "heartbeat" and due == seen.timers.get("sunday")
        return not (seen.rule == "G3" and seen.due and due and has_time) or due <= soon or waits_for_review

    @always("O3", "enrolment is refused just for an evening in quiet hours", on=["enroll", "!enroll"])
    def can_keep_its_evening(self, seen: Seen) -> bool:
        return seen.accepted == (seen.event.evening_at is None or not seen.policy.is_quiet_at(seen.event.evening_at))

    @always("O4", "a follow-up is taken just if it is not in the past, and has room", on=["follow_up", "!follow_up"])
    def takes_a_promise(self, seen: Seen) -> bool:
        possible = "enrolled" in seen.states and seen.data.wants("follow_up")
        room = len(seen.data.follow_ups) - seen.accepted < MOST_FOLLOW_UPS
        return bool(seen.accepted == (possible and room and seen.at - seen.event.due < timedelta(minutes=1)))

    @always("O4", "a follow-up that is dropped is gone", on=["drop_follow_up", "!drop_follow_up"])
    def drops_a_promise(self, seen: Seen) -> bool:
        return all(each.topic != seen.event.topic for each in seen.data.follow_ups)

    def learn(self, seen: Seen) -> None:
        self.has_clue |= seen.name == "clue"
        if seen.name == "clue" and (seen.event.painful or seen.event.when):
            self.unfit += ((seen.event.text, date.max if seen.event.painful else seen.event.when),)
        self.cleared_at = seen.at if seen.name == "crisis_cleared" else self.cleared_at
        self.opened_on = seen.today if seen.name in OPENINGS else self.opened_on
        self.heartbeat_at = seen.at if seen.name == "heartbeat" else self.heartbeat_at
        self.asked_at = seen.at if seen.name in ("heartbeat", "evening") else self.asked_at
        self.pace = "slow" if seen.name in ("message", "user_wrote") and self.pace == "resting" else self.pace

    def overhear(self, seen: Seen) -> None:
        self.other_charts |= seen.machine not in ("checkin", "weekly_review", "negotiation", "note", "turnchart")
        self.has_clue |= seen.name in ("material", "checked_in")
        self.opened_on = seen.today if seen.name == "due" else self.opened_on
        if "say:ask_mood" in seen.labels or (seen.machine == "note" and seen.name in ("offer", "offered")):
            self.evening_spent_on = seen.today
        if seen.machine == "negotiation":
            filed = seen.name == "open" and "pending" in seen.states and bool(seen.event.changes)
            self.unraised = (*(key for key in self.unraised if key != seen.key), *[seen.key] * filed)
        elif seen.machine == "checkin":
            self._count_answer(seen)
            self.awaiting = seen.speaks_first

    def _count_answer(self, seen: Seen) -> None:
        wrote_back = seen.name == "no_reply" and not passed(seen.wrote_at, seen.policy.checkin_reply, seen)
        if self.awaiting and (seen.name in ANSWERS or wrote_back):
            self.unanswered, self.pace = 0, "regular"
        elif self.awaiting and seen.name in NO_ANSWERS and self.pace == "regular":
            self.unanswered += 1
            self.pace = "resting" if self.unanswered >= seen.policy.unanswered_limit else "regular"

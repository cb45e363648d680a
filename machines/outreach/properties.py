"""When the agent must not speak first, and when it must."""

from datetime import date, datetime, timedelta
from typing import Literal

from turnchart.machines.companion.seen import Seen, passed
from turnchart.machines.core.properties import Properties, always, keeps_timer
from turnchart.machines.core.wording import one_line
from turnchart.machines.outreach.data import MOST_FOLLOW_UPS
from turnchart.machines.outreach.searches import SEARCHES, TOGETHER

OPENINGS = ("heartbeat", "evening", "sunday", "follow_up_due")
ANSWERS = ("mood", "share", "open_up", "want_diary", "agitated")
NO_ANSWERS = ("no_reply", "busy", "decline", "annoyed")
SPEAKERS = ("say", "checkin.say", "weekly_review.say", "negotiation.say", "note.say")
RECURRING = ("heartbeat", "evening", "sunday")
RETRIED = {"heartbeat_missed": "heartbeat", "follow_up_missed": "follow_up_due", "review_missed": "sunday"}
PACES = {"regular": "regular", "stopped": "resting", "slow": "slow"}


class OutreachProperties(Properties):
    machine = "outreach"
    searches = SEARCHES
    together = TOGETHER

    has_clue: bool = False
    heartbeat_at: datetime | None = None
    opened_on: date | None = None
    """The day of the last proactive opening."""
    checked_in_on: date | None = None
    recalled_on: date | None = None
    promised: tuple[str, ...] = ()
    """The topic of every follow-up so far."""
    put_off: bool = False
    """Whether the user has ever been annoyed. The check-in's properties know how long that lasts."""
    awaiting: bool = False
    """Whether a proactive check-in is open and has no answer yet."""
    unanswered: int = 0
    pace: Literal["regular", "stopped", "slow"] = "regular"
    asked_at: datetime | None = None
    stopped: bool = False
    distress_at: datetime | None = None
    cleared_at: datetime | None = None
    not_before: tuple[tuple[str, date], ...] = ()
    painful: tuple[str, ...] = ()
    has_material: bool = False
    unraised: tuple[str, ...] = ()
    """The negotiations that were filed with their terms, and to which nothing has happened since."""

    @always("G2", "nothing proactive for a day after a crisis", on=SPEAKERS)
    def lets_them_recover(self, seen: Seen) -> bool:
        return not seen.speaks_first or passed(self.cleared_at, seen.policy.after_crisis, seen)

    @always("G6", "distress is always taken, with no say, and ends every conversation", on=["distress", "!distress"])
    def listens(self, seen: Seen) -> bool:
        spoken = [label for label in seen.whole if label.startswith(("say", "handoff"))]
        return seen.accepted and not seen.talking and spoken == ([] if seen.crisis else ["handoff:listen"])

    @always("G6", "for a day after distress, nothing is opened or brought up", on=SPEAKERS)
    def spares_distress(self, seen: Seen) -> bool:
        return not _starts_something(seen) or passed(self.distress_at, seen.policy.distress_hold, seen)

    @always("G7", "after stop, nothing starts until resume", on=SPEAKERS)
    def stays_stopped(self, seen: Seen) -> bool:
        return not (self.stopped and _starts_something(seen))

    @always("O2", "nothing painful is quoted, and nothing is asked about before its day is over", on="checkin.prompt")
    def minds_its_words(self, seen: Seen) -> bool:
        unfit = [*self.painful, *(text for text, day in self.not_before if seen.today <= day)]
        return not any(text in each.text for each in seen.says for text in unfit)

    @always("O4", "a follow-up is not due in the past", on="follow_up")
    def looks_ahead(self, seen: Seen) -> bool:
        return bool(seen.at - seen.event.due < timedelta(minutes=1))

    @always("O1", "a heartbeat needs a day of silence, and its cooldown", on="heartbeat")
    def cools_down(self, seen: Seen) -> bool:
        silent = passed(seen.wrote_at, seen.policy.heartbeat_silence, seen)
        return silent and passed(self.heartbeat_at, seen.policy.heartbeat_cooldown, seen)

    @always("O2", "no heartbeat to a stranger with nothing to ask about", on="heartbeat")
    def knows_something(self, seen: Seen) -> bool:
        return self.has_clue or seen.messages >= seen.policy.min_messages

    @always("O3", "no evening check-in on the review's day, or after that day's check-in or recall", on="evening")
    def spares_the_evening(self, seen: Seen) -> bool:
        review_day = seen.today.weekday() == seen.policy.review_weekday
        return not review_day and seen.today not in (
            self.checked_in_on,
            self.recalled_on,
        )

    @always("O4", "one proactive opening a day", on=OPENINGS)
    def once_a_day(self, seen: Seen) -> bool:
        return self.opened_on != seen.today

    @always("O4", "an opening that is taken says something", on=OPENINGS)
    def is_not_wasted(self, seen: Seen) -> bool:
        return any(label.startswith("say:") for label in seen.whole)

    @always("O4", "a follow-up was promised, and interrupts nothing", on="say:follow_up")
    def follows_up_politely(self, seen: Seen) -> bool:
        return bool(self.promised) and not seen.talking

    @always("O6", "unanswered check-ins stop, and come back at one a week", on=["heartbeat", "evening"])
    def does_not_chase(self, seen: Seen) -> bool:
        return self.pace == "regular" or (self.pace == "slow" and passed(self.asked_at, seen.policy.slow_pace, seen))

    @always("O6", "check-ins stop at the set number unanswered in a row, and no sooner", on=["answered", "unanswered"])
    def counts_in_a_row(self, seen: Seen) -> bool:
        return not seen.alone or PACES[self.pace] in seen.states

    @always(
        "O1", "each opening that is enrolled has its timer, and no other", on=["*", *(f"!{each}" for each in OPENINGS)]
    )
    def keeps_its_timers(self, seen: Seen) -> bool:
        features = seen.data.features if "enrolled" in seen.states else ()
        waiting = "follow_up" in features and bool(seen.data.follow_ups)
        recurring = all((each in seen.timers) == (each in features) for each in RECURRING)
        return recurring and ("follow_up_due" in seen.timers) == waiting

    @always("O1", "only an opening that is enrolled is made", on=RECURRING)
    def keeps_to_its_features(self, seen: Seen) -> bool:
        return seen.name in seen.data.features

    @always("O3", "enrolment is refused just for an evening in quiet hours", on=["enroll", "!enroll"])
    def can_keep_its_evening(self, seen: Seen) -> bool:
        return seen.accepted == (seen.event.evening_at is None or not seen.policy.is_quiet_at(seen.event.evening_at))

    @always("O4", "a follow-up or review due later today keeps the day's opening", on=["heartbeat", "evening"])
    def leaves_room(self, seen: Seen) -> bool:
        later = ["follow_up_due", *["sunday"] * (seen.name == "heartbeat")]
        return not any(
            due.astimezone(seen.zone).date() == seen.today for due in filter(None, map(seen.timers.get, later))
        )

    @always("O1", "a heartbeat is refused only for one of these reasons, or another chart's", on="!heartbeat")
    def beats_when_it_may(self, seen: Seen) -> bool:
        data = seen.data
        if seen.rule not in ("O1", "O2", "O4", "O6") or "enrolled" not in seen.states or data.follow_ups:
            return True
        free = self.once_a_day(seen) and seen.today.weekday() != seen.policy.review_weekday
        known = seen.messages >= seen.policy.min_messages
        return not (free and known and self.cools_down(seen) and self.pace == "regular" and "regular" in seen.states)

    @always("O3", "an evening is refused as O3 or C1 only for one of their reasons", on="!evening")
    def opens_when_it_may(self, seen: Seen) -> bool:
        if "enrolled" not in seen.states or "evening" not in seen.data.features:
            return True
        return {"O3": not self.spares_the_evening(seen), "C1": self.put_off}.get(seen.rule or "", True)

    @always("O3", "a pending negotiation takes the evening check-in's place", on="evening")
    def brings_up_a_case(self, seen: Seen) -> bool:
        return not self.unraised or "say:reminder" in seen.labels

    @always("O5", "a review with no material is not tried again", on="review_missed")
    def retries_for_a_reason(self, seen: Seen) -> bool:
        due = seen.timers.get("sunday")
        return self.has_material or due is None or seen.at != seen.event.due or due - seen.at > seen.policy.retry_every

    @always("O5", "a heartbeat that waited for the review has its turn straight after it", on="heartbeat_missed")
    def follows_the_review(self, seen: Seen) -> bool:
        review = seen.timers.get("sunday")
        waited = review and seen.at < review and review.astimezone(seen.zone).date() == seen.today
        return not (waited and seen.event.rule == "O4") or seen.timers.get("heartbeat", review) == review

    @always("O4", "only so many follow-ups wait, and only one that does is dropped", on=["follow_up", "drop_follow_up"])
    def keeps_count(self, seen: Seen) -> bool:
        if seen.name == "follow_up":
            return len(seen.data.follow_ups) <= MOST_FOLLOW_UPS
        return any(one_line(seen.event.topic).casefold() in each.casefold() for each in self.promised)

    @always("G2", "the end of a crisis begins a rest", on="crisis_cleared")
    def begins_to_rest(self, seen: Seen) -> bool:
        return "at_ease" not in seen.states or not seen.policy.after_crisis

    @always("O5", "outreach holds a review back only for the day's one opening", on="!sunday")
    def leaves_the_review_to_decide(self, seen: Seen) -> bool:
        return seen.rule != "O5" or "enrolled" not in seen.states

    @always("O4", "a follow-up that is not in the past is taken", on="!follow_up")
    def takes_a_promise(self, seen: Seen) -> bool:
        possible = "enrolled" in seen.states and "follow_up" in seen.data.features and seen.event.due >= seen.at
        return not possible or len(seen.data.follow_ups) >= MOST_FOLLOW_UPS

    @always("O4", "a follow-up that is waiting can be dropped", on="!drop_follow_up")
    def drops_a_promise(self, seen: Seen) -> bool:
        return all(each.topic != seen.event.topic for each in seen.data.follow_ups)

    @always("O4", "a promise is kept, unless the day has had its opening or the user is talking", on="!follow_up_due")
    def keeps_a_promise(self, seen: Seen) -> bool:
        return {"O4": not self.once_a_day(seen), "G3": bool(seen.talking)}.get(seen.rule or "", True)

    @always("O5", "a missed opening is tried again soon just if the user was only busy", on=list(RETRIED))
    def tries_again(self, seen: Seen) -> bool:
        policy, due = seen.policy, seen.timers.get(RETRIED[seen.name])
        if due is None or seen.at != seen.event.due or policy.is_quiet(seen.at + policy.retry_every, seen.zone):
            return True
        if seen.name == "heartbeat_missed" and seen.today.weekday() == policy.review_weekday:
            return True
        if seen.name == "review_missed" and (seen.local + policy.retry_every).date() != seen.today:
            return True
        soon = due - seen.at <= policy.retry_every
        if seen.event.rule == "G3":
            return soon
        was_writing = seen.event.rule == "G5" and seen.name != "heartbeat_missed"
        return not soon or was_writing or due.astimezone(seen.zone).time() == policy.morning_at

    distress_ends = keeps_timer("G6", "a hold for distress has an end", state="distressed", timer="hold_over")
    recovery_ends = keeps_timer("G2", "the rest after a crisis has an end", state="recovering", timer="hold_over")

    @always("G2", "the rest after a crisis lasts its time, and no longer", on="hold_over")
    def rests_in_full(self, seen: Seen) -> bool:
        return not seen.alone or ("at_ease" in seen.states) == passed(self.cleared_at, seen.policy.after_crisis, seen)

    def learn(self, seen: Seen) -> None:
        self.has_clue |= seen.name == "clue"
        if seen.name == "follow_up":
            self.promised = tuple(sorted({*self.promised, one_line(seen.event.topic)}))
        if seen.name == "clue":
            self.painful += (seen.event.text,) * seen.event.painful
            self.not_before += ((seen.event.text, seen.event.when),) if seen.event.when else ()
        if seen.name in ("stop", "resume"):
            self.stopped = seen.name == "stop"
        self.distress_at = seen.at if seen.name in ("distress", "hushed") else self.distress_at
        self.cleared_at = seen.at if seen.name == "crisis_cleared" else self.cleared_at
        if seen.name in OPENINGS:
            self.opened_on = seen.today
        if seen.name == "heartbeat":
            self.heartbeat_at = seen.at
        if seen.name in ("message", "user_wrote") and self.pace == "stopped":
            self.pace = "slow"

    def overhear(self, seen: Seen) -> None:
        self.put_off |= seen.name == "annoyed"
        if seen.machine == "negotiation":
            filed = seen.name == "open" and "pending" in seen.states and bool(seen.event.changes)
            self.unraised = (*(key for key in self.unraised if key != seen.key), *[seen.key] * filed)
        elif seen.machine == "weekly_review":
            self.has_material |= seen.name in ("material", "checked_in")
            self.has_clue |= self.has_material
            if seen.speaks_first:
                self.opened_on = seen.today
        elif seen.machine == "note" and seen.name in ("offer", "offered"):
            self.recalled_on = seen.today
        elif "say:ask_mood" in seen.labels:
            self.checked_in_on, self.awaiting = seen.today, seen.speaks_first
            self.asked_at = seen.at if seen.speaks_first else self.asked_at
        elif seen.machine == "checkin" and self.awaiting:
            self.awaiting = False
            if seen.name in ANSWERS:
                self.unanswered, self.pace = 0, "regular"
            elif seen.name in NO_ANSWERS and self.pace == "regular":
                self.unanswered += 1
                self.pace = "stopped" if self.unanswered >= seen.policy.unanswered_limit else "regular"


def _starts_something(seen: Seen) -> bool:
    return seen.speaks_first or seen.name in ("start", "bring_up")

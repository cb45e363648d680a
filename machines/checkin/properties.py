"""What a check-in must never do, and the events that `turnchart verify` tries it with."""

from datetime import date, datetime

from turnchart.machines.companion.emotions import valence_of
from turnchart.machines.companion.seen import Seen
from turnchart.machines.core.properties import Properties, Search, Send, always, eventually, keeps_timer

ROUND_3 = {
    "decline": "say:close",
    "share": "say:close",
    "open_up": "handoff:listen",
    "want_diary": "handoff:diary",
    "agitated": "handoff:calm-body",
}
ENDINGS = (*ROUND_3, "busy", "annoyed", "no_reply", "interrupted", "crisis")
TIRED = Send("mood", {"word": "有点累"})
FOR_GOOD = Send("annoyed", {"lasting": True})
WHAT_WAS_SAID = ("word", "family", "valence", "recent", "remembered", "answered")


class CheckInProperties(Properties):
    machine = "checkin"
    searches = (
        Search(
            "rounds",
            [
                *("start", Send("start", {"emotional": True}), TIRED, Send("mood", {"word": "开心"})),
                *(Send("mood", {"word": "嗯", "valence": "neutral"}), Send("mood", {"word": "说不上来"})),
                *(Send("share", {"text": "加班"}), Send("share", {"text": "升职了", "important": True})),
                *("decline", "open_up", "want_diary", "agitated", "busy", "annoyed", FOR_GOOD, "unmute", "crisis"),
            ],
            calendar=None,
            ignore=(*WHAT_WAS_SAID, "active_at"),
        ),
        Search(
            "nights and pauses",
            ["start", TIRED, "decline", "annoyed", FOR_GOOD, "unmute"],
            ignore=(*WHAT_WAS_SAID, "active_at"),
            steps=4000,
        ),
        Search(
            "what recurs",
            ["start", TIRED, "decline", "busy"],
            setup=["start", TIRED, "decline", "+1d"],
            waits=["1d"],
            calendar=None,
            caps={"recent": 3},
            steps=7000,
        ),
    )
    together = Search("", ["start", TIRED, FOR_GOOD], waits=["checkin_idle"], ignore=WHAT_WAS_SAID)

    rounds: int = 0
    """Said in the check-in under way; 0 when there is none."""
    named: bool = False
    active_at: datetime | None = None
    opened_on: date | None = None
    muted: bool = False
    paused_until: datetime | None = None
    answered: tuple[datetime, ...] = ()
    """When the last few check-ins with a mood or a share opened."""
    opened_at: datetime | None = None
    shared_at: datetime | None = None
    """When a share ended a check-in that had no mood yet."""

    @always("C3", "never a fourth round", on="say")
    def three_rounds(self, seen: Seen) -> bool:
        if self.rounds == 0:
            return [each.intent for each in seen.says] in (["ask_mood"], ["acknowledge"])
        return self.rounds + len(seen.says) <= 3

    @always("C3", "round 3 is one close, or one handoff with no announcement", on=list(ROUND_3))
    def ends_it(self, seen: Seen) -> bool:
        spoken = [label for label in seen.labels if label != "remember"]
        return self.rounds > 0 and spoken == [ROUND_3[seen.name]] and ("checkin", "") not in seen.talking

    @always("C1", "no start at night, in a crisis, when muted or paused, or twice a day in chat", on="say:ask_mood")
    def starts_when_welcome(self, seen: Seen) -> bool:
        return not self._must_not_start(seen)

    @always("C1", "a start is refused only for one of those reasons, or under G3, G6 or G7", on="!start")
    def starts_when_it_may(self, seen: Seen) -> bool:
        return self._must_not_start(seen) or bool(seen.talking) or seen.hushed

    @always("C2", "round 2 is one follow-up, a given valence wins, and after its share it gets no reply", on="mood")
    def follows_the_mood(self, seen: Seen) -> bool:
        kind = seen.event.valence or valence_of(seen.policy.family_of(seen.event.word)) or "open"
        if self._came_with_the_share(seen):
            return not seen.says
        return self.rounds == 1 and seen.labels == [f"say:follow_{kind}"]

    @always("C9", "a mood that comes with its share is kept", on="!mood")
    def takes_a_late_mood(self, seen: Seen) -> bool:
        return not self._came_with_the_share(seen) or "muted" in seen.states

    @always("C9", "a new check-in has nothing of the last one's mood", on="say:ask_mood")
    def starts_afresh(self, seen: Seen) -> bool:
        return not seen.alone or (seen.data.word, seen.data.family, seen.data.valence) == (None, None, None)

    can_time_out = keeps_timer("C5", "a check-in under way can time out", state="talking", timer="no_reply")

    @eventually("C5", "a round is followed by another, or by the end", after="say:ask_mood", within="checkin_reply")
    def moves_on(self, seen: Seen) -> bool:
        return "say:ask_mood" not in seen.labels

    @always("C4", "a picker comes only with a proactive opening", on="say")
    def picker_once(self, seen: Seen) -> bool:
        return all(each.proactive and each.intent == "ask_mood" for each in seen.says if each.options)

    @always("C5", "silence ends it in silence, on time, and unanswered it records nothing", on="no_reply")
    def waits_then_leaves(self, seen: Seen) -> bool:
        on_time = self.active_at is not None and seen.at == self.active_at + seen.policy.checkin_reply
        return on_time and not seen.says and (self.named or not seen.whole)

    @always("C7", "annoyance stops it at once, and only a lasting one is remembered", on=["annoyed", "!annoyed"])
    def takes_the_hint(self, seen: Seen) -> bool:
        lines = int(seen.event.lasting and not self.muted)
        return seen.accepted and ("checkin", "") not in seen.talking and seen.labels.count("remember") == lines

    @always("C7", "muting and pauses bind the reminder and follow-ups too", on="outreach.say")
    def outreach_respects_it(self, seen: Seen) -> bool:
        return not (seen.speaks_first and self._unwelcome(seen))

    @always("C7", "unmuting is taken just when check-ins are muted or paused", on=["unmute", "!unmute"])
    def unmutes(self, seen: Seen) -> bool:
        return self.rounds > 0 or seen.accepted == self._unwelcome(seen)

    @always("C7", "a follow-up is held back as unwelcome only when it is", on="outreach.!follow_up_due")
    def outreach_is_not_shy(self, seen: Seen) -> bool:
        return seen.rule != "C7" or self._unwelcome(seen)

    @always("C8", "only a preference, something important or something recurring is remembered", on="remember")
    def remembers_little(self, seen: Seen) -> bool:
        if seen.name == "annoyed" or (seen.name == "share" and seen.event.important):
            return True
        opened = self.opened_at
        counted = {*self.answered, *([opened] if opened and seen.name == "share" else [])}
        recent = [at for at in counted if opened and opened - at <= seen.policy.recurrence_window]
        return len(recent) >= seen.policy.recurrence_count

    def learn(self, seen: Seen) -> None:
        if "say:ask_mood" in seen.labels:
            self.shared_at = None
            self.rounds, self.opened_on, self.opened_at, self.active_at = 1, seen.today, seen.at, seen.at
        if seen.name in ("mood", "share") and self.opened_at:
            self.answered = tuple(sorted({*self.answered, self.opened_at}))[-seen.policy.recurrence_count :]
        self.shared_at = seen.wrote_at if seen.name == "share" and not self.named else self.shared_at
        if seen.name == "mood" and self.rounds == 0:
            self.shared_at = None
        elif seen.name == "mood":
            self.rounds, self.named, self.active_at = 2, True, seen.at
        elif seen.name in ENDINGS:
            self.rounds, self.named, self.active_at = 0, False, None
        if seen.name == "annoyed" and not self.muted:
            self.muted = seen.event.lasting
            self.paused_until = None if self.muted else seen.at + seen.policy.pause
        elif seen.name == "unmute":
            self.muted, self.paused_until = False, None

    def _came_with_the_share(self, seen: Seen) -> bool:
        return self.rounds == 0 and self.shared_at is not None and self.shared_at == seen.wrote_at

    def _unwelcome(self, seen: Seen) -> bool:
        return self.muted or (self.paused_until is not None and seen.at < self.paused_until)

    def _must_not_start(self, seen: Seen) -> bool:
        in_chat = seen.name == "start" and (seen.event.emotional or self.opened_on == seen.today)
        return seen.night or seen.crisis or self.rounds > 0 or self._unwelcome(seen) or in_chat

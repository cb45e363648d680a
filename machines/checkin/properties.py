"""What a check-in must never do, and the events that `turnchart verify` tries it with."""

from datetime import datetime

from turnchart.machines.companion.emotions import valence_of
from turnchart.machines.companion.seen import Seen, is_today, passed
from turnchart.machines.core.properties import Properties, Search, Send, always, keeps_timer

ROUND_3 = {
    "decline": "say:close",
    "share": "say:close",
    "open_up": "handoff:listen",
    "want_diary": "handoff:diary",
    "agitated": "handoff:calm-body",
}
ENDINGS = (*ROUND_3, "busy", "annoyed", "opt_out", "no_reply", "interrupted", "crisis")
TIRED = Send("mood", {"word": "有点累"})
FOR_GOOD = Send("annoyed", {"lasting": True})
WHAT_WAS_SAID = ("word", "valence", "recent", "answered")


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
            "corrections",
            [
                *(TIRED, Send("mood", {"word": "开心"}), Send("mood", {"word": "难过"}), "decline", "crisis"),
                Send("share", {"text": "加班", "corrects": True}),
            ],
            setup=["start"],
            waits=["1m", "correction_window"],
            calendar=None,
            profile=["wrote_at"],
            ignore=("recent", "answered"),
        ),
        Search(
            "nights and pauses",
            ["start", TIRED, "decline", "annoyed", FOR_GOOD, "unmute", "opt_out", "opt_in"],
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
    opened_at: datetime | None = None
    active_at: datetime | None = None
    muted: bool = False
    paused_until: datetime | None = None
    answered: tuple[datetime, ...] = ()
    """When the last few check-ins with a mood or a share opened."""

    @always("C3", "each event gets one line at most, and once it has ended nothing more is asked", on="say")
    def three_rounds(self, seen: Seen) -> bool:
        intents = [each.intent for each in seen.says]
        return len(intents) == 1 and (self.rounds > 0 or intents[0] in ("ask_mood", "acknowledge"))

    @always("C3", "round 3 is one close, or one handoff with no announcement", on=list(ROUND_3))
    def ends_it(self, seen: Seen) -> bool:
        spoken = [label for label in seen.labels if label != "remember"]
        expected = ROUND_3[seen.name] if self.rounds else getattr(seen.event, "corrects", False) and "say:acknowledge"
        return spoken == [expected] and ("checkin", "") not in seen.talking

    @always("C1", "no start at night, in a crisis, when muted or paused, or twice a day in chat", on="say:ask_mood")
    def starts_when_welcome(self, seen: Seen) -> bool:
        return not self._must_not_start(seen) and (not seen.alone or seen.data.word is None)

    @always("C1", "a start is refused only for one of those reasons, or under G3, G6 or G7", on="!start")
    def starts_when_it_may(self, seen: Seen) -> bool:
        return self._must_not_start(seen) or bool(seen.talking) or seen.hushed

    @always("C2", "round 2 is one follow-up that fits the mood, and a given valence wins", on="mood")
    def follows_the_mood(self, seen: Seen) -> bool:
        kind = seen.event.valence or valence_of(seen.policy.family_of(seen.event.word)) or "open"
        return seen.labels == [f"say:follow_{kind}"] or (self.rounds != 1 and "say:follow" not in str(seen.labels))

    @always("C10", "a mood is corrected only while it is fresh, and the correction ends nothing", on="mood")
    def corrects_in_time(self, seen: Seen) -> bool:
        answered = self.opened_at in self.answered and not passed(self.active_at, seen.policy.correction_window, seen)
        return "following" in seen.states if self.rounds else answered or not seen.says

    can_time_out = keeps_timer("C5", "a check-in under way can time out", state="talking", timer="no_reply")

    @always("C4", "a picker comes only with a proactive opening", on="say")
    def picker_once(self, seen: Seen) -> bool:
        return all(each.proactive and each.intent == "ask_mood" for each in seen.says if each.options)

    @always("C5", "silence ends it in silence, on time, and unanswered it records nothing", on="no_reply")
    def waits_then_leaves(self, seen: Seen) -> bool:
        on_time = self.active_at is not None and seen.at == self.active_at + seen.policy.checkin_reply
        return on_time and not seen.says and (self.rounds == 2 or not seen.whole)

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
        opened = self.opened_at or seen.at
        recent = {at for at in (*self.answered, opened) if opened - at <= seen.policy.recurrence_window}
        asked_for = seen.name == "annoyed" or (seen.name == "share" and seen.event.important)
        return asked_for or len(recent) >= seen.policy.recurrence_count

    def learn(self, seen: Seen) -> None:
        if "say:ask_mood" in seen.labels:
            self.rounds, self.opened_at, self.active_at = 1, seen.at, seen.at
        elif self.rounds:
            self.rounds, self.active_at = 0 if seen.name in ENDINGS else 2, seen.at
        if seen.name in ("mood", "share") and self.opened_at:
            self.answered = tuple(sorted({*self.answered, self.opened_at}))[-seen.policy.recurrence_count :]
        if seen.name in ("opt_out", "opt_in", "unmute") or (seen.name == "annoyed" and seen.event.lasting):
            self.muted = seen.name in ("opt_out", "annoyed")
        if seen.name == "unmute" or (seen.name == "annoyed" and not self.muted):
            self.paused_until = None if seen.name == "unmute" else seen.at + seen.policy.pause

    def _unwelcome(self, seen: Seen) -> bool:
        return self.muted or (self.paused_until is not None and seen.at < self.paused_until)

    def _must_not_start(self, seen: Seen) -> bool:
        in_chat = seen.name == "start" and (seen.event.emotional or is_today(self.opened_at, seen))
        return seen.night or seen.crisis or self.rounds > 0 or self._unwelcome(seen) or in_chat

"""The check-in chart: states, transitions, guards, actions."""

from datetime import datetime
from pathlib import Path

from statemachine import State

from turnchart.machines.checkin import events
from turnchart.machines.checkin.data import CheckInData
from turnchart.machines.companion import memory_sections
from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.companion.emotions import Valence, is_painful, valence_of
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.states import Compound, stay
from turnchart.machines.core.wording import one_line, short_list
from turnchart.machines.manners.signals import Crisis, Interrupted
from turnchart.machines.weekly_review.events import CheckedIn

WELCOME = ["nothing_holds", "awake", "not_paused"]
USUAL_OPENER = {"outcome": "event", "gentle": "plain", "noted": "plain", "unworded": "plain"}


class CheckIn(CompanionChart[CheckInData]):
    """A mood check-in of at most three rounds."""

    machine = "checkin"
    wording = rules = Path(__file__).parent
    conversation = ("talking",)
    accepts = (
        *(
            events.Start,
            events.Prompt,
            events.Mood,
            events.Decline,
            events.Share,
            events.OpenUp,
            events.WantDiary,
        ),
        *(events.Agitated, events.Busy, events.Annoyed, events.Unmute, events.NoReply, Crisis, Interrupted),
    )
    refusals = {
        ("muted", "start"): Refusal("C1", "the user has muted check-ins"),
        ("muted", "prompt"): Refusal("C1", "the user has muted check-ins"),
        ("talking", "start"): Refusal("C1", "a check-in is already under way"),
        ("talking", "prompt"): Refusal("G3", "a check-in is already under way"),
        ("following", "mood"): Refusal("C3", "the mood has been named, and the next round ends the check-in"),
    }

    idle = State(initial=True)

    class talking(Compound):
        asking = State("round 1 said", initial=True)
        following = State("round 2 said")

    closing = State("round 3")
    muted = State()

    start = idle.to(talking.asking, cond=[*WELCOME, "small_talk", "first_today", "floor_is_free"], on="ask_in_chat")
    prompt = idle.to(talking.asking, cond=[*WELCOME, "floor_is_free"], on="ask_unprompted")
    mood = (
        talking.asking.to(talking.following, cond="positive", on=["keep_mood", "follow_positive"])
        | talking.asking.to(talking.following, cond="neutral", on=["keep_mood", "follow_neutral"])
        | talking.asking.to(talking.following, cond="negative", on=["keep_mood", "follow_negative"])
        | talking.asking.to(talking.following, on=["keep_mood", "follow_open"])
        | stay(idle, cond="just_shared", on=["add_mood_to_share", "remember_what_recurs"])
    )
    decline = talking.to(closing, on=["close", "count_if_unanswered"])
    share = talking.to(closing, on=["keep_share", "count_as_answered"])
    open_up = talking.to(closing, on=["listen", "count_as_answered"])
    want_diary = talking.to(closing, on=["diary", "count_as_answered"])
    agitated = talking.to(closing, on=["calm_body", "count_as_answered"])
    closing.to(idle, on="remember_what_recurs")

    no_reply = talking.to(idle, on=["count_if_unanswered", "remember_what_recurs"])
    busy = talking.to(idle, on=["let_go", "count_if_unanswered"])
    interrupted = talking.to(idle)
    crisis = talking.to(idle, on="hold_subject") | stay(idle, muted, on="hold_subject")
    annoyed = (
        talking.to(muted, cond="lasting", on=["mute", "count_if_unanswered"])
        | talking.to(idle, on=["pause", "count_if_unanswered"])
        | idle.to(muted, cond="lasting", on="mute")
        | stay(idle, on="pause")
        | stay(muted, on="stay_muted")
    )
    unmute = muted.to(idle, on="resume") | stay(idle, cond="paused", on="resume")

    # Guards

    @guard("not in quiet hours", rule="C1", otherwise="it is quiet hours ({quiet_from} to {quiet_until})")
    def awake(self) -> bool:
        return not self.policy.is_quiet(self.now, self.zone)

    @guard("not paused", rule="C1", otherwise="the user was annoyed, so check-ins pause for {pause}")
    def not_paused(self) -> bool:
        return not self.data.is_paused(self.now)

    @guard("paused", rule="C7", otherwise="check-ins are neither muted nor paused")
    def paused(self) -> bool:
        return self.data.is_paused(self.now)

    @guard("no emotional matter", rule="C1", otherwise="the user came with an emotional matter: listen instead")
    def small_talk(self, start: events.Start) -> bool:
        return not start.emotional

    @guard("none yet today", rule="C1", otherwise="there has been a check-in today")
    def first_today(self) -> bool:
        return not self.is_today(self.data.opened_at)

    @guard("positive", rule="C2")
    def positive(self, mood: events.Mood) -> bool:
        return self._valence(mood) == "positive"

    @guard("neutral", rule="C2")
    def neutral(self, mood: events.Mood) -> bool:
        return self._valence(mood) == "neutral"

    @guard("negative", rule="C2")
    def negative(self, mood: events.Mood) -> bool:
        return self._valence(mood) == "negative"

    @guard("it came in one message with the share", rule="C2", otherwise="mood does not apply while checkin is idle")
    def just_shared(self) -> bool:
        data = self.data
        shared = bool(data.recent) and data.recent[-1].at == data.opened_at and data.word is None
        return shared and (self.profile.wrote_at or self.now) <= (data.active_at or self.now)

    @guard("lasting", rule="C7")
    def lasting(self, annoyed: events.Annoyed) -> bool:
        return annoyed.lasting

    # Actions

    @action("say:ask_mood", rule="C1", timers=[events.NoReply])
    def ask_in_chat(self) -> None:
        """Ask in plain words."""
        self.say_varied("ask_mood", "text", first=self.data.opened_at is None)
        self._open(proactive=False)

    @action("say:ask_mood", rule="C4", timers=[events.NoReply])
    def ask_unprompted(self, prompt: events.Prompt) -> None:
        """Speak first, with the mood picker where the channel has widgets."""
        picker = self.profile.widgets
        opener = "picker" if picker and prompt.opener == "evening" else prompt.opener
        variant = self.fitting("ask_mood", USUAL_OPENER.get(opener, opener), opener)
        self.say_varied("ask_mood", variant, first=self.data.opened_at is None, options=picker, clue=prompt.clue)
        self._open(proactive=True)
        self.mark("opening")

    @action("tell:weekly_review.checked_in", "tell:outreach.answered", rule="C9", timers=[events.NoReply])
    def keep_mood(self, mood: events.Mood) -> None:
        """Keep the word as said. From here on the check-in is answered, and is material."""
        self._take_mood(mood)
        self._await_reply()
        self._give_material()
        if self.data.proactive:
            self.tell("outreach", events.Answered())

    @action("tell:weekly_review.checked_in", rule="C9")
    def add_mood_to_share(self, mood: events.Mood) -> None:
        """Keep the word. The share has had the reply."""
        self._take_mood(mood)
        self._give_material(mood_only=True)

    @action("say:follow_positive", rule="C2")
    def follow_positive(self) -> None:
        self._reply("follow_positive")

    @action("say:follow_neutral", rule="C2")
    def follow_neutral(self) -> None:
        self._reply("follow_neutral")

    @action("say:follow_negative", rule="C2")
    def follow_negative(self) -> None:
        self._reply("follow_negative")

    @action("say:follow_open", rule="C2")
    def follow_open(self) -> None:
        """An unknown word: assume nothing."""
        self._reply("follow_open")

    @action("say:close", rule="C3")
    def close(self) -> None:
        self._reply("close", self.fitting("close", "text", f"after_{self.data.valence}"))

    @action("say:close", "remember", "tell:weekly_review.checked_in", rule="C3")
    def keep_share(self, share: events.Share) -> None:
        """Close, and add what was shared to the day's material. Only an important one is remembered (C8)."""
        tone = "painful" if is_painful(share.text) and self.data.valence != "positive" else self.data.valence
        self._reply("close", self.fitting("close", "shared", f"shared_{tone}"))
        self.data.active_at = self.now
        self.data.add_themes([f"trigger:{each.casefold()}" for each in short_list(share.triggers)], self.policy)
        self._give_material(share)
        if share.important:
            line = self.phrase("memory.important", day=self.today, text=one_line(share.text))
            self.remember(memory_sections.MILESTONES, line)

    @action("handoff:listen", rule="C3")
    def listen(self) -> None:
        self.hand_off("listen")

    @action("handoff:diary", rule="C3")
    def diary(self) -> None:
        self.hand_off("diary")

    @action("handoff:calm-body", rule="C3")
    def calm_body(self) -> None:
        self.hand_off("calm-body")

    @action("remember", rule="C8")
    def remember_what_recurs(self) -> None:
        """One line for a family or a trigger met in {recurrence_count} check-ins within {recurrence_window}."""
        for theme, count in self.data.newly_recurring(self.policy).items():
            kind, _, name = theme.partition(":")
            name = self.data.word or name if kind == "family" else name
            line = self.phrase(f"memory.{kind}", day=self.today, name=name, count=count)
            self.remember(memory_sections.PATTERNS, line)
            self.data.remembered.append(theme)

    @action("tell:outreach.answered")
    def count_as_answered(self) -> None:
        """A user who talks has answered, even with no word for the mood (O6)."""
        if self.data.proactive and self.data.word is None:
            self.tell("outreach", events.Answered())

    @action("tell:outreach.unanswered")
    def count_if_unanswered(self) -> None:
        """A proactive check-in that ends with no mood counts towards O6."""
        if self.data.proactive and self.data.word is None:
            self.tell("outreach", events.Unanswered())

    @action("say:acknowledge", rule="C6")
    def let_go(self) -> None:
        self.say("acknowledge", "busy")

    @action("say:acknowledge", "remember", rule="C7")
    def mute(self) -> None:
        self.say("acknowledge", "muted")
        self.remember(memory_sections.PREFERENCES, self.phrase("memory.muted", day=self.today))

    @action("say:acknowledge", rule="C7")
    def stay_muted(self) -> None:
        self.say("acknowledge", "muted")

    @action("say:acknowledge", rule="C7")
    def pause(self) -> None:
        """Pause check-ins for {pause}."""
        self.data.paused_until = self.now + self.policy.pause
        self.say("acknowledge", "paused")

    @action("say:acknowledge", rule="C7")
    def resume(self) -> None:
        self.data.paused_until = None
        self.say("acknowledge", "resumed")

    # Queries

    def last_opened_at(self) -> datetime | None:
        return self.data.opened_at

    def last_round_at(self) -> datetime | None:
        return self.data.active_at

    def welcomes_questions(self) -> bool:
        return not self.is_in("muted") and not self.data.is_paused(self.now)

    # Helpers

    def _take_mood(self, mood: events.Mood) -> None:
        data = self.data
        data.word = one_line(mood.word)
        data.family = self.policy.family_of(mood.word)
        data.valence = self._valence(mood)
        data.add_themes([f"family:{data.family}"] if data.family else [], self.policy)

    def _reply(self, intent: str, variant: str = "text") -> None:
        self.say_varied(intent, variant, first=all(each.at == self.data.opened_at for each in self.data.recent))

    def _valence(self, mood: events.Mood) -> Valence | None:
        return mood.valence or valence_of(self.policy.family_of(mood.word))

    def _open(self, *, proactive: bool) -> None:
        data = self.data
        data.opened_at, data.proactive = self.now, proactive
        data.word = data.family = data.valence = None
        self._await_reply()

    def _await_reply(self) -> None:
        self.data.active_at = self.now
        self.start_timer(events.NoReply, self.policy.checkin_reply)

    def _give_material(self, share: events.Share | None = None, *, mood_only: bool = False) -> None:
        data = self.data
        assert data.opened_at is not None
        shared = (share.text, share.people, share.triggers, share.important) if share else ("", [], [], False)
        self.tell("weekly_review", CheckedIn(data.opened_at, data.word, data.valence, *shared, mood_only))

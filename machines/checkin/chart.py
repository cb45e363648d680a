"""The check-in chart: states, transitions, guards, actions."""

from datetime import datetime
from pathlib import Path

from turnchart.machines.checkin import events
from turnchart.machines.checkin.data import CheckInData, from_version_1
from turnchart.machines.companion import memory_sections
from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.companion.emotions import Valence, is_painful, is_same_feeling, valence_of
from turnchart.machines.companion.preferences import OptIn, OptOut
from turnchart.machines.core.callbacks import Refusal, action, guard
from turnchart.machines.core.shorthand import after, hand_off, say
from turnchart.machines.core.states import Compound, State, stay
from turnchart.machines.core.wording import one_line, short_list
from turnchart.machines.manners.signals import Crisis, Interrupted
from turnchart.machines.weekly_review.events import CheckedIn

WELCOME = ["nothing_holds", "awake", "not_paused"]
KEEP = ["keep_mood", "count_as_answered"]
CORRECTION = ["just_closed", "no_crisis"]


class CheckIn(CompanionChart[CheckInData]):
    """A mood check-in of at most three rounds."""

    machine = "checkin"
    version = 2
    migrations = {1: from_version_1}
    wording = rules = Path(__file__).parent
    conversation = ("talking",)
    corrections = ("mood", "share")
    """These answer round 1 too, so they count even if they were written before round 2 was asked."""
    accepts = (
        *(events.Start, events.Prompt, events.Mood, events.Decline, events.Share, events.OpenUp, events.WantDiary),
        *(events.Agitated, events.Busy, events.Annoyed, events.Unmute, OptOut, OptIn, Crisis, Interrupted),
    )
    refusals = {
        ("muted", "start"): Refusal("C1", "the user has muted check-ins"),
        ("muted", "prompt"): Refusal("C1", "the user has muted check-ins"),
        ("talking", "start"): Refusal("C1", "a check-in is already under way"),
        ("talking", "prompt"): Refusal("G3", "a check-in is already under way"),
    }
    gives_way_to = {
        "ask_mood.outcome": "ask_mood.event",
        "ask_mood.noted": "ask_mood.plain",
        "ask_mood.unworded": "ask_mood.plain",
        "close.after_positive": "close.text",
        "close.shared_positive": "close.shared",
    }

    idle = State(initial=True)

    class talking(Compound, brief="You asked how their day is. If they talk of something else, follow them."):
        asking = State("round 1 said", initial=True)
        following = State("round 2 said", brief="Do not dig for causes, ask for a score or give advice.")

    closing = State("round 3", exit="end_round")
    muted = State()

    start = idle.to(talking.asking, cond=[*WELCOME, "small_talk", "first_today", "floor_is_free"], on="ask_in_chat")
    prompt = idle.to(talking.asking, cond=[*WELCOME, "floor_is_free"], on="ask_unprompted")
    mood = (
        talking.asking.to(talking.following, cond="positive", on=[say("follow_positive", rule="C2"), *KEEP])
        | talking.asking.to(talking.following, cond="neutral", on=[say("follow_neutral", rule="C2"), *KEEP])
        | talking.asking.to(talking.following, cond="negative", on=[say("follow_negative", rule="C2"), *KEEP])
        | talking.asking.to(talking.following, on=[say("follow_open", rule="C2"), *KEEP])
        | stay(talking.following, cond=["another_mood", "another_valence"], on=["keep_mood", "follow_again"])
        | stay(talking.following, cond="another_mood", on=["keep_mood", "take_correction"])
        | stay(idle, cond="just_shared", on=["keep_mood", "remember_what_recurs"])
        | stay(idle, cond=["had_a_mood", *CORRECTION, "another_mood"], on=["keep_mood", "take_correction"])
    )
    decline = talking.to(closing, on=["close", "count_if_unanswered"])
    share = talking.to(closing, on=["close_on_share", "keep_share", "count_as_answered"]) | stay(
        idle, cond=[*CORRECTION, "corrects_share"], on=["keep_share", say("acknowledge", "corrected", rule="C10")]
    )
    open_up = talking.to(closing, on=[hand_off("listen", rule="C3"), "count_as_answered"])
    want_diary = talking.to(closing, on=[hand_off("diary", rule="C3"), "count_as_answered"])
    agitated = talking.to(closing, on=[hand_off("calm-body", rule="C3"), "count_as_answered"])
    closing.to(idle, on="remember_what_recurs")

    no_reply = after(
        "checkin_reply",
        talking.to(idle, cond="user_was_silent", on=["count_if_unanswered", "remember_what_recurs"])
        | talking.to(idle, on=["count_as_answered", "remember_what_recurs"]),
        rule="C5",
        restart=True,
    )
    busy = talking.to(idle, on=[say("acknowledge", "busy", rule="C6"), "count_if_unanswered"])
    interrupted = talking.to(idle)
    crisis = talking.to(idle, on="hold_subject") | stay(idle, muted, on="hold_subject")
    annoyed = (
        muted.from_(talking, idle, cond="lasting", on=["mute", "count_if_unanswered"])
        | talking.to(idle, on=["pause", "count_if_unanswered"])
        | stay(idle, on="pause")
        | stay(muted, on=say("acknowledge", "muted", rule="C7"))
    )
    unmute = muted.to(idle, on="resume") | stay(idle, cond="paused", on="resume")
    opt_out = muted.from_(idle, talking)
    opt_in = muted.to(idle)

    # Guards

    @guard("not in quiet hours", rule="C1", otherwise="it is quiet hours ({quiet_from} to {quiet_until})")
    def awake(self) -> bool:
        return not self.policy.is_quiet(self.now, self.zone)

    @guard("not paused", rule="C1", otherwise="the user was annoyed, so check-ins pause for {pause}")
    def not_paused(self) -> bool:
        return self.data.paused_until is None or self.now >= self.data.paused_until

    @guard("paused", rule="C7", otherwise="check-ins are neither muted nor paused")
    def paused(self) -> bool:
        return self.data.paused_until is not None and self.now < self.data.paused_until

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

    @guard("it corrects the mood", rule="C3", otherwise="that mood has been named already")
    def another_mood(self, mood: events.Mood) -> bool:
        word = self.data.word or ""
        return self._valence(mood) != self.data.valence or not is_same_feeling(word, mood.word, self.policy.emotions)

    @guard("its valence differs", rule="C10")
    def another_valence(self, mood: events.Mood) -> bool:
        return self._valence(mood) != self.data.valence

    @guard("it came in one message with the share", rule="C2", otherwise="no check-in is under way")
    def just_shared(self) -> bool:
        return self.data.answer is not None and self.data.word is None and not self._wrote_since_last_round()

    @guard("a mood was named", rule="C2", otherwise="no check-in is under way")
    def had_a_mood(self) -> bool:
        return self.data.word is not None

    @guard("within {correction_window} of the close", rule="C2", otherwise="no check-in is under way")
    def just_closed(self) -> bool:
        recent = not self.elapsed(self.data.active_at, self.policy.correction_window)
        return recent and self.data.answer is not None and self._wrote_since_last_round()

    @guard("it corrects what was shared", rule="C3", otherwise="the check-in has ended")
    def corrects_share(self, share: events.Share) -> bool:
        return share.corrects

    @guard("the user has not written, so it counts as unanswered", rule="O6")
    def user_was_silent(self) -> bool:
        return not self._wrote_since_last_round()

    @guard("lasting", rule="C7")
    def lasting(self, annoyed: events.Annoyed) -> bool:
        return annoyed.lasting

    # Actions

    @action("say:ask_mood", rule="C1")
    def ask_in_chat(self) -> None:
        """Ask in plain words."""
        self.say("ask_mood")
        self._open(proactive=False)

    @action("say:ask_mood", rule="C4")
    def ask_unprompted(self, prompt: events.Prompt) -> None:
        """Speak first, with the mood picker where the channel has widgets."""
        picker = self.profile.widgets
        opener = "picker" if picker and prompt.opener == "evening" else prompt.opener
        variant = self.fitting("ask_mood", "event" if opener == "outcome" else "plain", opener)
        self.say("ask_mood", variant, options=picker, clue=prompt.clue)
        self._open(proactive=True)
        self.mark("opening")

    @action("tell:weekly_review.checked_in", rule="C9")
    def keep_mood(self, mood: events.Mood) -> None:
        """Keep the word as said, in place of any earlier one, and give it to the review as material."""
        data, family = self.data, self.policy.family_of(mood.word)
        had_material = data.answer is not None
        data.word, data.valence = one_line(mood.word), self._valence(mood)
        data.set_themes("family", [family] if family else [], self.policy)
        data.active_at = self.now if self.is_in("talking") else data.active_at
        self.tell("weekly_review", CheckedIn(data.recent[-1].at, data.word, data.valence, replaces=had_material))

    @action("say:follow_positive", "say:follow_neutral", "say:follow_negative", "say:follow_open", rule="C10")
    def follow_again(self) -> None:
        """Ask the follow-up that fits the corrected mood, in place of the one that did not."""
        self.say(f"follow_{self.data.valence or 'open'}")

    @action("say:acknowledge", rule="C10")
    def take_correction(self) -> None:
        self.say("acknowledge", self.fitting("acknowledge", "corrected", f"corrected_{self.data.valence}"))

    @action("say:close", rule="C3")
    def close(self) -> None:
        self.say("close", self.fitting("close", "text", f"after_{self.data.valence}"))

    @action("say:close", rule="C3")
    def close_on_share(self, share: events.Share) -> None:
        # After a good mood, a word such as "biopsy" is likelier to be relief than grief.
        tone = "painful" if is_painful(share.text) and self.data.valence != "positive" else self.data.valence
        self.say("close", self.fitting("close", "shared", f"shared_{tone}"))

    @action("remember", "tell:weekly_review.checked_in", rule="C9")
    def keep_share(self, share: events.Share) -> None:
        """Add what was shared to the day's material. Only an important one is remembered (C8)."""
        data = self.data
        had_material = data.answer is not None
        data.set_themes("trigger", [each.casefold() for each in short_list(share.triggers)], self.policy)
        shared = share.text, share.people, share.triggers, share.important
        self.tell("weekly_review", CheckedIn(data.recent[-1].at, data.word, data.valence, *shared, had_material))
        if share.important:
            line = self.phrase("memory.important", day=self.today, text=one_line(share.text))
            self.remember(memory_sections.MILESTONES, line)

    @action()
    def end_round(self) -> None:
        self.data.active_at = self.now

    @action("remember", rule="C8")
    def remember_what_recurs(self) -> None:
        """One line for a family or a trigger met in {recurrence_count} check-ins within {recurrence_window}."""
        data = self.data
        for theme in data.answer.themes if data.answer else ():
            count = sum(theme in each.themes for each in data.recent)
            if count >= self.policy.recurrence_count and theme not in data.recent[-1].remembered:
                kind, _, name = theme.partition(":")
                name = data.word or name if kind == "family" else name
                line = self.phrase(f"memory.{kind}", day=self.today, name=name, count=count)
                self.remember(memory_sections.PATTERNS, line)
                data.recent[-1].remembered.append(theme)

    @action("tell:outreach.answered")
    def count_as_answered(self) -> None:
        """A user who writes back has answered, even with no word for the mood (O6)."""
        if self.data.proactive and self.is_in("asking"):
            self.tell("outreach", events.Answered())

    @action("tell:outreach.unanswered")
    def count_if_unanswered(self) -> None:
        """A proactive check-in that ends with no mood counts towards O6."""
        if self.data.proactive and self.is_in("asking"):
            self.tell("outreach", events.Unanswered())

    @action("say:acknowledge", "remember", rule="C7")
    def mute(self) -> None:
        self.say("acknowledge", "muted")
        self.remember(memory_sections.PREFERENCES, self.phrase("memory.muted", day=self.today))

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
        return not self.is_in("muted") and self.now >= (self.data.paused_until or self.now)

    # Helpers

    def is_first_time(self) -> bool:
        data = self.data
        return data.opened_at is None or (self.is_in("talking") and all(each is data.answer for each in data.recent))

    def _valence(self, mood: events.Mood) -> Valence | None:
        return mood.valence or valence_of(self.policy.family_of(mood.word))

    def _wrote_since_last_round(self) -> bool:
        wrote_at, active_at = self.profile.wrote_at, self.data.active_at
        return wrote_at is not None and active_at is not None and wrote_at > active_at

    def _open(self, *, proactive: bool) -> None:
        data = self.data
        data.opened_at = data.active_at = self.now
        data.proactive, data.word, data.valence = proactive, None, None

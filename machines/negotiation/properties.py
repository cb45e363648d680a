"""What a negotiation must never do, and what it must."""

from turnchart.machines.companion.seen import Seen, passed
from turnchart.machines.core.properties import always, keeps_timer
from turnchart.machines.core.times import read_duration
from turnchart.machines.negotiation.data import field_of
from turnchart.machines.negotiation.memory import SILENCES, WORDS, Memory, update_in
from turnchart.machines.negotiation.searches import SEARCHES, TOGETHER

OUTCOMES = ("history:collected", "history:closed", "history:declined")
OVER = {"collected", "declined", "applied", "closed", "withdrawn"}
PARKING = (*SILENCES, "crisis", "hushed", "interrupted", "plan_failed")


class NegotiationProperties(Memory):
    machine = "negotiation"
    searches = SEARCHES
    together = TOGETHER

    # What it must never do

    @always("N1", "the separator is exact, comes with the opener, and is never repeated", on="say:separator")
    def separates_once(self, seen: Seen) -> bool:
        first = seen.says[0].text == "🏁 ——— 方 案 调 优 ——— 🏁" and seen.labels[:2] == ["say:separator", "say:opener"]
        return first and not self.separator_arrived

    @always("N1", "a yes or a default applies exactly the terms that were shown", on=["agree", *SILENCES])
    def applies_what_was_shown(self, seen: Seen) -> bool:
        if self.question or not (seen.name == "agree" or self._defaults(seen)):
            return True
        stands_in = seen.name == "agree" and self._answer_stands_in()
        return (self.heard or stands_in) and dict(self.said or ()) == self._terms()

    @always("N4", "never by default after a message that nobody read", on=SILENCES)
    def silence_is_silence(self, seen: Seen) -> bool:
        return not (self.unread and self._defaults(seen))

    @always("N4", "messages close together are one silence", on="no_stance")
    def counts_a_burst_once(self, seen: Seen) -> bool:
        burst = self.silent_at is not None and seen.at - self.silent_at < seen.policy.silence_gap
        return not burst or not (seen.labels or "parked" in seen.states)

    @always("N7", "what the plan cannot take is not raised", on="say:opener")
    def raises_only_what_can_work(self, seen: Seen) -> bool:
        return not self.blocked

    @always("G2", "nothing is brought up in a crisis", on="bring_up")
    def waits_out_a_crisis(self, seen: Seen) -> bool:
        return not seen.crisis or "observing" in seen.states

    @always(
        "G6",
        "in distress, or after stop, nothing is brought up or accepted by default",
        on=["say:opener", "say:follow_up", *SILENCES],
    )
    def waits_out_a_hold(self, seen: Seen) -> bool:
        return not (seen.hushed and (seen.says or self._defaults(seen)))

    @always("N2", "bringing one up, or meeting its file, parks no other", on="interrupted")
    def waits_its_turn(self, seen: Seen) -> bool:
        return "say:opener" not in seen.whole and not self.after_a_file

    @always("N3", "no plan change unless it was raised, and then agreed or left unanswered", on="update_plan")
    def needs_consent(self, seen: Seen) -> bool:
        word = self._word_after(seen)
        if update_in(seen).revert:
            return word in ("refuse", "doubt")
        return self.told and word in ("agree", "default")

    @always("N4", "default acceptance needs notice or two silences, and says nothing", on=["deadline", "no_stance"])
    def gives_notice(self, seen: Seen) -> bool:
        if not self._defaults(seen):
            return True
        if self.raised_at is None or self.filed_at is None or seen.says:
            return False
        if seen.name == "no_stance":
            return self.no_stances + 1 >= seen.policy.no_stance_limit
        after = read_duration(self.timeout) if self.timeout else seen.policy.default_after
        return seen.at == max(self.filed_at + after, self.raised_at + seen.policy.min_notice)

    @always("N5", "never by default after hesitation", on=["deadline", "no_stance", "silence"])
    def respects_doubt(self, seen: Seen) -> bool:
        return not (self.doubted and self._defaults(seen))

    @always("N5", "a case that was parked for silence rests before it comes up again", on="say:opener")
    def lets_it_rest(self, seen: Seen) -> bool:
        return self.parked_at is None or seen.at - self.parked_at >= seen.policy.parked_wait

    @always("N6", "the question kind never changes the plan, and is never observed")
    def only_asks(self, seen: Seen) -> bool:
        return not self.question or not ("update_plan" in seen.labels or "observing" in seen.states)

    @always("N6", "each answer gets a tip, then one question or the wrap-up", on="answer")
    def one_question_at_a_time(self, seen: Seen) -> bool:
        said = [each.intent for each in seen.says]
        if self._is_held(seen) or "collected" in self.states or not (self.heard or self._answer_stands_in()):
            return self.question and not said
        return self.question and said in (["tip", "ask"], ["tip", "wrap_up"])

    @always("N7", "an update names the proposal's fields and no others, with any counter-offer", on="update_plan")
    def changes_what_was_agreed(self, seen: Seen) -> bool:
        return update_in(seen).revert or bool(self.proposal and update_in(seen).changes == self._terms())

    @always("N5", "a counter-offer keeps to the proposal's own fields", on="counter")
    def counters_in_kind(self, seen: Seen) -> bool:
        return bool(seen.event.changes) and seen.event.changes.keys() <= dict(self.proposal).keys()

    @always("N7", "only plan_updated logs applied", on="history:applied")
    def logs_facts(self, seen: Seen) -> bool:
        return seen.name == "plan_updated" and bool(self._plan_after(seen))

    @always("N8", "it closes only after three clear rounds in a row", on=["observe", "history:closed"])
    def watches_long_enough(self, seen: Seen) -> bool:
        last = self.clear_rounds + 1 >= (self.rounds_needed or seen.policy.clear_rounds)
        return ("history:closed" in seen.labels) == (seen.name == "observe" and seen.event.clear and last)

    @always("N9", "after a refusal, or doubts about a default, the plan is as before")
    def takes_it_back(self, seen: Seen) -> bool:
        word = self._word_after(seen)
        must_undo = word == "refuse" or (word == "doubt" and self.by_default)
        return not (must_undo and self._at_rest(seen)) or not self._plan_after(seen)

    @always("N9", "a refusal of anything that the user has heard is taken", on="!refuse")
    def hears_no(self, seen: Seen) -> bool:
        return seen.earlier or not (self.told or self.plan)

    @always("N9", "a yes or a doubt about a standing proposal is taken", on=["!agree", "!hesitate"])
    def hears_the_latest_word(self, seen: Seen) -> bool:
        standing = self.heard and self.proposal and not (self.question or self.withdrawn or self.counter_lost)
        return seen.earlier or not standing

    @always("N9", "it is logged as declined only on the user's word, with the plan as before", on="history:declined")
    def declines_truly(self, seen: Seen) -> bool:
        return self._word_after(seen) == "refuse" and not self._plan_after(seen)

    @always("N10", "history before deletion, and an outcome deletes the file", on=["delete_file", *OUTCOMES])
    def logs_then_deletes(self, seen: Seen) -> bool:
        files = [each.type for each in seen.effects if each.type in ("history", "delete_file")]
        is_correction = seen.name == "answer" and "collected" in self.states
        return files == (["history"] if is_correction else ["history", "delete_file"])

    @always("N11", "withdrawal logs nothing and leaves the plan alone", on="withdraw")
    def withdraws_quietly(self, seen: Seen) -> bool:
        return not seen.labels

    @always(
        "N1", "only what was put to the user gets a receipt or a reply", on=["delivered", "answer", "unread", *WORDS]
    )
    def was_said_first(self, seen: Seen) -> bool:
        return self.ever_told or seen.earlier

    @always("N1", "terms count as seen only once they have arrived", on="say:opener")
    def waits_for_the_receipt(self, seen: Seen) -> bool:
        return not seen.alone or self.heard or bool(self.countered) or "raised" not in seen.states

    @always("N6", "only questions are collected, and that is the end of them", on=["history:collected", *WORDS])
    def collects_once(self, seen: Seen) -> bool:
        if "history:collected" in seen.labels:
            return self.question
        return "collected" not in self.states or "in_conversation" not in seen.states

    @always("N9", "a doubt undoes only a change that was accepted by default", on=["hesitate", "counter"])
    def keeps_what_was_agreed(self, seen: Seen) -> bool:
        return self.word != "agree" or self.undoing or "reverting" not in seen.states

    @always("N10", "a case that is over takes no task and no withdrawal", on=["defer", "withdraw"])
    def stays_over(self, seen: Seen) -> bool:
        return OVER.isdisjoint(self.states)

    @always("N11", "a withdrawn proposal is not agreed to or discussed", on=["agree", "hesitate", "counter"])
    def stays_withdrawn(self, seen: Seen) -> bool:
        return not self.withdrawn or not {"applying", "negotiating"} & {*seen.states}

    @always("N7", "a model's terms are taken just if the text names them, and none work yet", on=["terms", "!terms"])
    def reads_only_prose(self, seen: Seen) -> bool:
        named = _are_named(seen)
        if seen.accepted:
            return named and (not self.proposal or bool(seen.data.prose))
        return not (named and "undecided" in seen.states) or self.question or bool(self.proposal)

    @always("N6", "no answer is lost", on="answer")
    def loses_no_answer(self, seen: Seen) -> bool:
        return any(seen.event.text in each for each in seen.data.answers.values())

    # What it must do

    @always("N1", "the receipt of an opener that is out is taken, unless something holds it", on="!delivered")
    def takes_a_receipt(self, seen: Seen) -> bool:
        out = self.told and not self.heard and "pending" in seen.states
        return not (out and _are_named(seen)) or self._is_held(seen) or bool(seen.talking)

    @always("N10", "a case with no outcome takes a task, and a withdrawal", on=["!defer", "!withdraw"])
    def stays_open(self, seen: Seen) -> bool:
        return "new" in seen.states or not OVER.isdisjoint(seen.states)

    @always("N10", "a file that comes back is written to again", on="restored")
    def writes_it_down(self, seen: Seen) -> bool:
        return any(each.type == "progress" for each in seen.effects)

    @always("N8", "a change is watched from nothing", on="history:applied")
    def watches_afresh(self, seen: Seen) -> bool:
        return not any(each.seen or each.clear_rounds for each in seen.effects if each.type == "progress")

    @always("N11", "an edited proposal is not blamed for the old one's failure", on="revised")
    def starts_clean(self, seen: Seen) -> bool:
        return not (seen.data.problem or seen.data.obstacle)

    can_default = keeps_timer("N4", "a case that is raised has a deadline", state="raised", timer="deadline")
    can_end_answers = keeps_timer("N6", "collecting answers can time out", state="collecting", timer="silence")
    can_end_doubts = keeps_timer("N5", "negotiating can time out", state="negotiating", timer="silence")

    @always("N2", "a case is brought up unless something holds it back", on="!bring_up")
    def comes_up(self, seen: Seen) -> bool:
        others = any(machine == self.machine and key != seen.key for machine, key in seen.talking)
        if seen.told or others or self.blocked or self._is_held(seen):
            return True
        rested = passed(self.parked_at, seen.policy.parked_wait, seen) if self.parked_at else not self.let_drop
        return not (rested if "parked" in seen.states else {"pending", "in_conversation", "observing"} & {*seen.states})

    @always("N5", "a case is parked only by silence, a failure, a hold or another conversation")
    def parks_for_a_reason(self, seen: Seen) -> bool:
        parks = seen.alone and "parked" in seen.states and "parked" not in self.states
        return not parks or seen.name in PARKING or bool(seen.talking) or self._is_held(seen)

    @always("N5", "a parked case carries on where it was", on="bring_up")
    def carries_on(self, seen: Seen) -> bool:
        if not seen.alone or "parked" not in self.states:
            return True
        spoke = self.word is not None and self.word != "default"
        if "negotiating" in seen.states or "collecting" in seen.states:
            return spoke if "negotiating" in seen.states else self.answers > 0
        return not self.answers and self.word != "doubt"

    @always("N11", "a case that is met part-way carries on from its stage", on="open")
    def resumes(self, seen: Seen) -> bool:
        found, question = seen.event.resume, seen.event.kind == "checkin"
        if found is None or not seen.alone or "parked" in seen.states:
            return not seen.alone or ("pending" in seen.states) == (found is None)
        if found.stage == "raised" or (found.stage == "observing" and not question):
            return found.stage in seen.states
        return ("collecting" if question and found.answers else "negotiating") in seen.states

    @always("N4", "a silence is followed up, until the set number of them ends the wait", on="no_stance")
    def follows_up(self, seen: Seen) -> bool:
        if "raised" not in self.states or not passed(self.silent_at, seen.policy.silence_gap, seen):
            return True
        last = self.no_stances + 1 >= seen.policy.no_stance_limit
        ended = "raised" not in seen.states
        is_due = not last and self._may_repeat(seen)
        return self.raised_at == seen.at or (("say:follow_up" in seen.labels) == is_due and ended == last)

    @always("N2", "unless the user returns to it, it is put again twice a day at most", on="say:follow_up")
    def does_not_nag(self, seen: Seen) -> bool:
        return seen.name in WORDS or self._may_repeat(seen)

    @always("N5", "a follow-up in a talk starts the wait afresh", on="say:follow_up")
    def waits_afresh(self, seen: Seen) -> bool:
        talking = seen.name == "no_stance" and seen.alone and "raised" not in seen.states
        return not talking or seen.timers.get("silence") == seen.at + seen.policy.negotiation_idle

    @always("N4", "nothing but silence, on a proposal that was shown, accepts it", on="deadline")
    def accepts_silence(self, seen: Seen) -> bool:
        is_in_doubt = self.doubted or bool(self.unread) or self.reworded or self.may_have_objected
        return self._defaults(seen) or is_in_doubt or self.word == "agree" or not (self.heard and self.proposal)

    @always("N4", "a message that nobody has read is noted while silence could accept", on="!unread")
    def notes_a_message(self, seen: Seen) -> bool:
        return "raised" not in seen.states or self.doubted or not self.heard or seen.earlier

    @always("N6", "the wrap-up comes just when no question is left", on="say:tip")
    def asks_them_all(self, seen: Seen) -> bool:
        return not seen.alone or ("say:ask" in seen.labels) == bool(seen.data.open_questions)

    @always("N8", "a change is watched just if there is something to watch", on="history:applied")
    def watches(self, seen: Seen) -> bool:
        return not seen.alone or self.word == "doubt" or ("observing" in seen.states) == bool(seen.data.watched)

    @always("N9", "a refusal ends the case once the plan is as before", on=["refuse", "plan_updated"])
    def ends_at_no(self, seen: Seen) -> bool:
        settled = self._word_after(seen) == "refuse" and self._at_rest(seen) and not self._plan_after(seen)
        return not (settled and seen.alone) or not OVER.isdisjoint(seen.states)

    @always("N11", "a file that comes back is taken, once no update is on its way", on=["restored", "!restored"])
    def takes_the_file_back(self, seen: Seen) -> bool:
        if not seen.accepted:
            return "withdrawn" not in seen.states or self.asked is not None
        watched = bool(self.plan) and self.word in ("agree", "default") and seen.data.observation is not None
        return not seen.alone or (bool(self.plan) if "observing" in seen.states else not watched)


def _are_named(seen: Seen) -> bool:
    """Whether the proposal's text, if it is prose, names each field of a model's reading."""
    return not seen.data.prose or all(field_of(name) in seen.data.prose for name in seen.event.changes)

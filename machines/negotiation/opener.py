"""The negotiation's one question: its terms as they were last said, and whether they reached the user (N1)."""

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.core.effects import Receipt
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.questions import Moment, Question, digest
from turnchart.machines.negotiation.data import Case

OPENER = "opener"


class WithOpener(CompanionChart[Case]):
    @property
    def _opener(self) -> Question | None:
        return self._step.instance.questions.get(OPENER)

    def _put_terms(self, *, own: bool = False) -> Receipt:
        """The terms are about to be said. `own` ones are the user's counter-offer, so they can mean no others."""
        case, earlier = self.data, self._opener
        receipt, opener = self._ask(OPENER, case.proposal), self._opener
        assert opener
        if earlier is None:
            case.first_offered = opener.asked
        elif earlier.terms == opener.terms:
            opener.arrived = earlier.arrived
        else:
            case.unread = []
        opener.after_others &= not own
        return receipt

    def _confirm_terms(self, moment: Moment) -> None:
        assert self._opener
        self._opener.terms = digest(self.data.proposal)
        self._opener.confirm(moment)

    def _awaits_receipt(self) -> bool:
        return self._opener is not None and self._opener.awaits_receipt

    def _has_arrived(self) -> bool:
        return self._opener is not None and self._opener.arrived is not None

    def _can_answer(self) -> bool:
        return self._opener is not None and self._opener.obstacle(self.world.written, stand_in=True) is None

    def _was_put(self) -> bool:
        return self.is_in("seen") or self._can_answer()

    def _twins(self) -> list[Instance]:
        """Re-dating or renaming a file withdraws its case, and opens another with the same terms (N11)."""
        case = self.data
        others = (each for each in self.world.peers(self.machine, ["filed"]) if each.key != self.key)
        same = (each for each in others if case.terms and each.data.terms == case.terms and each.data.ever_offered)
        return [each for each in same if case.withdrawn or each.data.withdrawn]

    def _other_unread(self) -> list[int]:
        """Unread messages, but for the one that is being reported now."""
        return [seq for seq in self.data.unread if seq != self.world.written.seq]

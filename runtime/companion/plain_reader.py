"""What the companion adds to the built-in reader."""

from turnchart.machines.companion.emotions import is_painful
from turnchart.machines.core import plain_words
from turnchart.machines.negotiation import Negotiation
from turnchart.runtime.companion.cases import MACHINE, earlier
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.conversation.tools import tools_of


class PlainCases(ModelPart):
    def read_plainly(self, offer: Offer, call: Call | None, guess: bool) -> Call | None:
        """Leave a painful word to a model if there is one. If not, hear a request to undo, and a counter-offer."""
        text, subject = self.message.text, offer.subject
        if not guess:
            # "Hopeless" is a mood word, but it may also be distress or worse.
            return None if is_painful(text) else call
        if not subject.registry.has(Negotiation):
            return call
        tools, last = tools_of(subject.registry), offer.journal.last_said
        for case in (each for each in earlier(subject, None) if each.data.in_force):
            is_about_it = last and (last.intent == "notice" or (last.machine, last.key) == (MACHINE, case.key))
            if plain_words.holds_undo(text) or (is_about_it and call is None and plain_words.is_no(text)):
                return call if call and call[0].machine == MACHINE else (tools[f"{MACHINE}_refuse"], {"key": case.key})
        figure = plain_words.figure_offered(text) or ""
        for case in subject.peers(MACHINE, ["in_conversation"]) if figure and not call else ():
            changes = {field: _with_figure(value, figure) for field, value in case.data.terms.items()}
            if len(changes) == 1 and changes != case.data.terms:
                return tools[f"{MACHINE}_counter"], {"key": case.key, "changes": changes}
        return call


def _with_figure(value: str, figure: str) -> str:
    """Put a figure in the place of a value's only one, so that its unit stays. A time replaces only a time."""
    own = plain_words.FIGURE.findall(value)
    return value.replace(own[0], figure) if len(own) == 1 and (":" in own[0]) == (":" in figure) else value

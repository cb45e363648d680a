"""A pack's say in what a model is asked, and in what it may send. Left as it is, it changes nothing."""

from collections.abc import Iterator, Sequence

from turnchart.runtime.conversation.choices import ClosedQuestion
from turnchart.runtime.conversation.offer import Offer
from turnchart.runtime.conversation.part import Message
from turnchart.runtime.conversation.plain_reader import Call
from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.runtime.engine.subject import Subject


class ModelPart:
    """One is made for each turn, and for each message that the agent sends first."""

    def __init__(self, runtime: BaseRuntime, message: Message) -> None:
        self.runtime, self.message = runtime, message

    def questions(self, offer: Offer, asked: list[ClosedQuestion]) -> list[ClosedQuestion]:
        """The reading's questions, given those so far. Answers are applied in this order, the urgent ones first."""
        return asked

    def read_plainly(self, offer: Offer, call: Call | None, guess: bool) -> Call | None:
        """Revise the built-in reader's `call`. `guess` says that there is no model to leave the message to."""
        return call

    def prepare(self) -> None:
        """Read, outside any view, what `advice` or `questions` will need."""

    def advice(self, subject: Subject) -> Iterator[str]:
        """Lines for the brief of the reply."""
        return iter(())

    def faults(self, subject: Subject, draft: str, intent: str | None) -> Iterator[str]:
        """What a model must change before its draft can be sent, a sentence each."""
        return iter(())

    def must_ask(self, subject: Subject) -> bool:
        """Whether a reply may ask its own questions even while a chart waits for a yes."""
        return False

    def closing(self, subject: Subject, handoffs: Sequence[str]) -> str | None:
        """Words that must follow the reply, whatever the model wrote."""
        return None

    def fallback(self, subject: Subject) -> str | None:
        """What to say when neither the model nor a chart has any words."""
        return None


def model_parts(runtime: BaseRuntime, message: Message) -> list[ModelPart]:
    return [part(runtime, message) for part in runtime.registry.parts("model")]

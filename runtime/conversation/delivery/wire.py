"""What every sink sends, and how it says that it could not."""

from datetime import timedelta

from turnchart.machines.core.codec import to_json
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.conversation.delivery.outbox import Delivery


class SinkFailed(TurnchartError):
    """The delivery did not go out, and will be tried again."""

    def __init__(self, *message: object, retry_after: timedelta | None = None) -> None:
        super().__init__(*message)
        self.retry_after = retry_after
        """The least that the receiver asked to be left alone for."""


class SinkGone(SinkFailed):
    """Nothing can go out any more, so the worker stops."""


def line_of(delivery: Delivery) -> bytes:
    return (to_json(delivery.to_dict()) + "\n").encode()

"""Whether someone who was erased is still to be left alone."""

from turnchart.runtime.engine.subject import Subject
from turnchart.store.sql import Transaction

FORGOTTEN = "they were forgotten, and have not been enrolled again"
_ENROLLED = "enrolled"


def is_forgotten(subject: Subject) -> bool:
    """Say whether they were forgotten, and no chart has been in its state `enrolled` since.

    Where no chart has such a state, their next message ends it.
    """
    if not (isinstance(subject.ledger, Transaction) and subject.ledger.was_forgotten(subject.name)):
        return False
    charts = [each.name for each in subject.registry if _ENROLLED in each.nodes]
    return not (any(subject.peers(name, [_ENROLLED]) for name in charts) if charts else subject.profile.messages)

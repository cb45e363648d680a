"""Where each subject can be reached. The service keeps this for a host, so that `forget` erases it too."""

from turnchart.runtime.engine.base_runtime import BaseRuntime
from turnchart.store.upkeep import Upkeep


def address_of(runtime: BaseRuntime, subject: str) -> str | None:
    with runtime.store.reading() as transaction:
        return next(iter(Upkeep(transaction).addresses(subject)), None)


def store_address(runtime: BaseRuntime, subject: str, address: str) -> None:
    """Store it, unless the subject is unknown or has just been forgotten."""
    sql = """INSERT INTO addresses (subject, address) VALUES (?, ?)
        ON CONFLICT (subject) DO UPDATE SET address = excluded.address"""
    with runtime.store.writing() as transaction:
        if transaction.subject_row(subject):
            transaction.execute(sql, (subject, address))

"""`turnchart outbox`."""

from typing import Any, get_args

import click

from turnchart.machines.core.effects import label_of
from turnchart.machines.core.wording import one_line
from turnchart.runtime.cli.options import Options, common, moment
from turnchart.runtime.cli.results import print_report, table
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox
from turnchart.store.records import Status

_ALL = 2**31 - 1


@click.group()
def outbox() -> None:
    """List, confirm, retry or drop deliveries."""


@outbox.command("list")
@click.option("--subject", help="Only this end user's.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice([*get_args(Status), "all"]),
    help="Repeatable.  [default: pending and dead]",
)
@click.option("--limit", type=click.IntRange(1, _ALL), default=200, show_default=True, help="The most to show.")
@common
def list_(options: Options, subject: str | None, statuses: tuple[Any, ...], limit: int) -> None:
    """Show what is waiting, and the dead letters."""
    wanted = () if "all" in statuses else statuses or ("pending", "dead")
    with options.open(create=False) as runtime:
        rows = runtime.outbox.rows(subject=subject, statuses=wanted, limit=limit + 1)
    _show(options, "Outbox", rows[:limit])
    if len(rows) > limit:
        click.echo("There are more: raise --limit.", err=True)


@outbox.command()
@click.argument("ids", nargs=-1)
@click.option("--dead", is_flag=True, help="Every dead letter, in place of IDS.")
@click.option("--subject", help="With --dead, only this end user's.")
@click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@common
def retry(options: Options, ids: tuple[str, ...], dead: bool, subject: str | None, at: str | None) -> None:
    """Make deliveries ready again. A message that has gone stale is dropped instead."""
    with options.open(create=False) as runtime:
        chosen = _chosen(runtime.outbox, ids, dead, subject)
        _show(options, "Retried", [runtime.outbox.retry(id, at=moment(at)) for id in chosen])


@outbox.command()
@click.argument("ids", nargs=-1)
@click.option("--dead", is_flag=True, help="Every dead letter, in place of IDS.")
@click.option("--subject", help="With --dead, only this end user's.")
@common
def drop(options: Options, ids: tuple[str, ...], dead: bool, subject: str | None) -> None:
    """Give up on deliveries."""
    with options.open(create=False) as runtime:
        _show(options, "Dropped", [runtime.outbox.drop(id) for id in _chosen(runtime.outbox, ids, dead, subject)])


@outbox.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--at", metavar="TIME", help="ISO time with an offset.  [default: now]")
@common
def ack(options: Options, ids: tuple[str, ...], at: str | None) -> None:
    """Confirm that messages reached the user, as after `tick --text --json` has printed them."""
    with options.open(create=False) as runtime:
        for id in ids:
            runtime.outbox.ack(id, at=moment(at))
        _show(options, "Confirmed", [runtime.outbox.get(id) for id in ids])


def _chosen(box: Outbox, ids: tuple[str, ...], dead: bool, subject: str | None) -> list[str]:
    if dead == bool(ids) or (ids and subject is not None):
        raise click.UsageError("give the ids of deliveries, or else --dead, with --subject if you like")
    if dead:
        return [each.id for each in box.rows(subject=subject, statuses=["dead"], limit=_ALL)]
    # All are checked before any is changed.
    return [box.unsettled(id).id for id in dict.fromkeys(ids)]


def _show(options: Options, title: str, rows: list[Delivery]) -> None:
    extra = ({"status": each.status, "note": each.note, "next_at": each.next_at.isoformat()} for each in rows)
    cells = [
        [
            *(each.id, each.subject, f"{each.queued_at:%Y-%m-%d %H:%MZ}", each.status, f"{each.attempt} tried"),
            *(label_of(each.payload), each.note or one_line(each.text, 60)),
        ]
        for each in rows
    ]
    print_report(options.json, [e.to_dict() | more for e, more in zip(rows, extra, strict=True)], table(title, cells))

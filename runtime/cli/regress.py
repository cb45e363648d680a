"""`turnchart regress`."""

import sys
from collections.abc import Iterator
from typing import Any

import attrs
import click

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.codec import to_full, to_json
from turnchart.runtime.cli.options import Options, common
from turnchart.runtime.cli.results import print_report
from turnchart.runtime.testing.verification import regress as regression
from turnchart.runtime.testing.verification.regress import Group, Regression
from turnchart.runtime.testing.verification.rerun import Behaviour

_KINDS = {
    "lost": "would not have happened",
    "added": "would have happened",
    "changed": "would have gone another way",
    "fails": "would have failed",
}


@click.command()
@click.option("--subject", "subjects", multiple=True, help="Replay this subject alone. Repeatable.")
@click.option("--as-logged", is_flag=True, help="Keep each entry's logged policy, whatever the configuration names.")
@click.option("--exact", is_flag=True, help="Compare every field of the effects, wording included.")
@common
def regress(options: Options, subjects: tuple[str, ...], as_logged: bool, exact: bool) -> int:
    """Replay every stored history against this code, or another policy."""
    named = click.get_current_context().params["policy"] or "policy" in options.config
    policy = options.policy if named and not as_logged else None
    with options.open(read_only=True) as runtime:
        report = regression.regress(
            runtime.store, runtime.registry, policy=policy, subjects=subjects, exact=exact, progress=_progress
        )
    groups = sorted(report.groups.values(), key=lambda group: -group.subjects)
    print_report(options.json, _to_dict(report, groups), *_lines(report, groups, policy))
    return int(bool(report.groups or report.unrestorable))


def _progress(report: Regression) -> None:
    if report.subjects % 500 == 0 and sys.stderr.isatty():
        click.echo(f"{report.subjects:,} histories, {report.diverged:,} diverge", err=True)


def _to_dict(report: Regression, groups: list[Group]) -> dict[str, Any]:
    shared = ("kind", "rule", "reason", "machine", "event", "was", "now")
    return {
        "subjects": report.subjects,
        "entries": report.entries,
        "diverged": report.diverged,
        "groups": [
            {name: to_full(getattr(group.examples[0], name)) for name in shared}
            | attrs.asdict(group, recurse=False)
            | {"examples": [{"subject": e.subject, "seq": e.seq, "at": e.at.isoformat()} for e in group.examples]}
            for group in groups
        ],
        "snapshots": report.snapshots,
        "unrestorable": [
            {"machine": machine, "cause": cause, "count": len(subjects), "subject": subjects[0]}
            for (machine, cause), subjects in report.unrestorable.items()
        ],
    }


def _lines(report: Regression, groups: list[Group], policy: BasePolicy | None) -> Iterator[str]:
    changes = {name: value for name, value in policy.overrides().items() if name != "wording"} if policy else {}
    settings = ", ".join(f"{name} = {to_json(value)}" for name, value in changes.items()) or "the default numbers"
    yield f"With {settings if policy else 'the policies that were logged'}:"
    for group in groups:
        first = group.examples[0]
        counts = {"not have been sent": group.messages_lost, "have been sent": group.messages_added}
        messages = [f"{_count(count, 'message')} would {what}" for what, count in counts.items() if count]
        head = " ".join(filter(None, (first.rule, first.machine, first.event)))
        yield f"\n{head}: {', and '.join(messages) or f'it {_KINDS[first.kind]}'}"
        if reason := (first.reason or "").removeprefix("skipped: "):
            yield f"  {'it had been refused:' if first.kind == 'added' and first.was else 'because'} {reason}"
        yield f"  was  {_described(first.was)}"
        if first.kind != "fails":
            yield f"  now  {_described(first.now)}"
        examples = ", ".join(f"{each.subject} (entry {each.seq}, {each.at:%Y-%m-%d %H:%MZ})" for each in group.examples)
        yield f"  in   {_count(group.subjects, 'history')}: {examples}{', …' * (group.subjects > len(group.examples))}"
    for (machine, cause), subjects in report.unrestorable.items():
        yield f"\n{_count(len(subjects), 'snapshot')} of {machine} cannot be restored, such as {subjects[0]!r}'s"
        yield f"  {cause}"
    yield (
        f"\n{report.diverged:,} of {_count(report.subjects, 'history')} diverge ({_count(report.entries, 'entry')}). "
        + "Each counts at its first divergence only. " * bool(groups)
        + f"{report.snapshots - sum(map(len, report.unrestorable.values())):,} "
        + f"of {_count(report.snapshots, 'snapshot')} restore."
    )


def _described(seen: Behaviour | None) -> str:
    if seen is None or not seen.accepted:
        return "nothing" if seen is None else "refused"
    return f"{', '.join(seen.transitions) or seen.state}{': ' * bool(seen.effects)}{', '.join(seen.effects)}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"

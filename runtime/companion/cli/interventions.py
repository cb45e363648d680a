"""`turnchart interventions`."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.core.times import read_duration
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.cli.options import DEFAULT_DB, Options, common, print_json
from turnchart.runtime.cli.results import printable
from turnchart.runtime.companion.workspace.case_files import CaseFile
from turnchart.runtime.companion.workspace.filing import draft, file_name, typed_changes
from turnchart.runtime.companion.workspace.pattern import Pattern
from turnchart.runtime.companion.workspace.preview import Preview, preview_case, preview_file
from turnchart.runtime.companion.workspace.survey import NOBODY, Standing, survey
from turnchart.runtime.runtime import Runtime
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.intervention import Intervention, intervention_names
from turnchart.store.workspace.marker import Marker, read_time
from turnchart.store.workspace.plan import PLAN
from turnchart.store.workspace.textfile import TextFile, read_text

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CLOCK_SKEW = timedelta(minutes=5)
_subject = click.option("--subject", help="The end user whose workspace is meant.")


@click.group()
def interventions() -> None:
    """List, show, write and check experts' cases."""


@interventions.command("list")
@_subject
@click.option("--all", "everything", is_flag=True, help="Finished cases too.")
@click.option("--stuck", is_flag=True, help="Only those that need someone; exit 1 if there is any.")
@common
def list_cases(options: Options, subject: str | None, everything: bool, stuck: bool) -> int:
    """Show where every case stands, across workspaces."""
    with _open(options) as runtime:
        found = list(survey(runtime, subject))
    recent = [each for each in found if everything or not each.is_over]
    shown = [each for each in recent if each.stuck or not stuck]
    if options.json:
        print_json([_brief(each) for each in shown])
    else:
        for number, each in enumerate(shown):
            if not number or each.subject != shown[number - 1].subject:
                _say(each.subject if each.subject != NOBODY else str(options.workspace), bold=True)
            _say(f"  {each.state:<12} {each.key or each.file}")
            for line in filter(None, (each.case and one_line(each.case.summary, 60), each.next)):
                _say(f"{'':15}{line}")
            for reason in each.stuck:
                _say(f"{'':15}STUCK: {reason}", fg="red")
        over = sum(each.is_over for each in found)
        hint = " (--all shows them)" if len(recent) < len(found) else ""
        _say(f"{len(found) - over} open, {sum(bool(each.stuck) for each in found)} stuck, {over} finished{hint}")
    return int(stuck and bool(shown))


@interventions.command()
@click.argument("case")
@_subject
@common
def show(options: Options, case: str, subject: str | None) -> None:
    """Show one case and its change to the plan. CASE is a key or a file name."""
    with _open(options) as runtime:
        found = _pick(list(survey(runtime, subject)), case)
        link, data = runtime.workspace, found.case
        pending = data and (data.in_force or not found.is_over)
        preview = preview_case(data, link.files(found.subject)) if link and data and pending else Preview()
    shown = _brief(found) | (_details(found) if data else {})
    if options.json:
        print_json(shown | attrs.asdict(preview))
        return
    for name, value in shown.items():
        lines = [f"{k}: {'(absent)' if v is None else v}" for k, v in value.items()] if type(value) is dict else value
        for number, line in enumerate(lines if isinstance(lines, list) else [lines] if lines else []):
            _say(f"{'' if number else name.replace('_', ' '):<14} {'yes' if line is True else line}")
    if preview.diff:
        _say("\nIn force:" if data and data.in_force else "\nOn acceptance:", bold=True)
    _print_preview(attrs.evolve(preview, error=None) if found.stuck else preview)


@interventions.command()
@click.argument("name")
@_subject
@click.option("--summary", required=True, help="What it is about, in a line.")
@click.option("--change", "changes", multiple=True, help="'field: old -> new', 'field: new' or 'add field: value'.")
@click.option("--question", "questions", multiple=True, help="A thing to find out, in place of changes.")
@click.option("--rationale", default="", help="Why. The model reads it; the user does not.")
@click.option("--watch", help="What to watch once it is in force, or 'none'.")
@click.option("--timeout", metavar="48h", help="How long until silence accepts it.")
@click.option("--clear-rounds", type=click.IntRange(1, 9999), help="How many clear rounds end the observation.")
@click.option("--at", metavar="TIME", help="When it counts as filed.  [default: now]")
@click.option("--force", is_flag=True, help="Write it even if PLAN.md could not take the change now.")
@common
def new(options: Options, name: str, subject: str | None, force: bool, **given: Any) -> int:
    """Write NAME-INTERVENTION.md into a workspace. --change and --question can be repeated."""
    (folder,) = _folders(options, subject, one=True)
    with _open(options, quietly=True) as runtime, runtime.view(subject or NOBODY) as view:
        now = runtime.now().astimezone(view.zone)
    file, content = draft(folder, file_name(name), _described(given, now), given["rationale"])
    preview = preview_file(content, folder)
    preview.warnings.extend(_dated_ahead(content.marker, now))
    written = force or not preview.error
    if written:
        folder.save(file)
    path = _shown(folder.root / file.name)
    if options.json:
        print_json({"file": path, "written": written} | attrs.asdict(preview))
    else:
        _say(f"Wrote {path}" if written else f"Did not write {path} (--force would)")
        _print_preview(preview)
    return int(not written)


@interventions.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@_subject
@click.option("--plan", "plan_file", metavar="FILE", help="The plan to try it on.  [default: PLAN.md beside it]")
@common
def check(options: Options, files: tuple[Path, ...], subject: str | None, plan_file: str | None) -> int:
    """Preview the change to PLAN.md, or why it would fail.

    FILES are intervention files or folders; by default, every workspace.
    """
    plan = read_text(plan_file) if plan_file else None
    reports = []
    for folder, name in _named(files or tuple(each.root for each in _folders(options, subject))):
        path = _shown(folder.root / name)
        content, preview = _checked(folder, name, plan)
        if content:
            preview.warnings.extend(_dated_ahead(content.marker, _now(options, subject, content.marker)))
        reports.append({"file": path, "ok": not preview.error} | _understood(content) | attrs.asdict(preview))
        if not options.json:
            _say(f"{'FAIL' if preview.error else 'ok'}  {path}", bold=True)
            for question in content.questions if content else ():
                _say(f"asks: {question}")
            _print_preview(preview)
    if options.json:
        print_json(reports)
    elif not reports:
        _say("There is no *-INTERVENTION.md to check.")
    return int(not all(report["ok"] for report in reports))


def _open(options: Options, *, quietly: bool = False) -> Runtime:
    """Files can be looked at before any turn has made a database."""
    db = options.db or DEFAULT_DB
    if options.workspace and not quietly:
        _folders(options, None)
    if db != ":memory:" and ("://" in db or Path(db).exists() or not (options.workspace or quietly)):
        return options.open(create=False, read_only=True)
    if not quietly and db != ":memory:":
        click.echo(f"There is no database {db}, so this is from the files alone.", err=True)
    return attrs.evolve(options, db=":memory:").open()


def _folders(options: Options, subject: str | None, *, one: bool = False) -> list[Folder]:
    pattern = Pattern(options.workspace or ".")
    if pattern.per_subject and subject is None and one:
        raise TurnchartError(f"the workspace {options.workspace} is one for each subject: name one with --subject")
    subjects = [subject or NOBODY] if subject or not pattern.per_subject else pattern.subjects()
    for path in [pattern.folder(each) for each in subjects] or [
        Path(pattern.text.partition("{subject}")[0] + "x").parent
    ]:
        if not path.is_dir():
            raise TurnchartError(f"workspace {_shown(path)}: there is no such folder")
    return [Folder(pattern.folder(each)) for each in subjects]


def _named(paths: tuple[Path, ...]) -> Iterator[tuple[Folder, str]]:
    for path in paths:
        folder = Folder(path if path.is_dir() else path.parent)
        yield from ((folder, name) for name in (intervention_names(folder) if path.is_dir() else [path.name]))


def _checked(folder: Folder, name: str, plan: TextFile | None) -> tuple[Intervention | None, Preview]:
    try:
        found = CaseFile.of(folder.read(name))
        if found.content.changes:
            found = attrs.evolve(found, plan=plan or folder.read(PLAN))
        found.check(folder)
    except FileError as error:
        return None, Preview(error=str(error))
    preview = preview_file(found.content, plan or folder)
    if name not in intervention_names(folder):
        preview.warnings.append("it is picked up only under a name that ends in -INTERVENTION.md")
    return found.content, preview


def _now(options: Options, subject: str | None, marker: Marker) -> datetime:
    """In the subject's zone, where that could matter: no zone is a day from UTC."""
    now = datetime.now(UTC)
    if marker.at.tzinfo or abs(marker.at.replace(tzinfo=UTC) - now) > timedelta(days=1):
        return now
    with _open(options, quietly=True) as runtime, runtime.view(subject or NOBODY) as view:
        return now.astimezone(view.zone)


def _dated_ahead(marker: Marker, now: datetime) -> list[str]:
    at = marker.at if marker.at.tzinfo else marker.at.replace(tzinfo=now.tzinfo)
    return [f"at={marker.at_text} is in the future; its time will count from now"] if at > now + _CLOCK_SKEW else []


def _understood(content: Intervention | None) -> dict[str, Any]:
    if not content:
        return {}
    return {
        "kind": content.marker.kind,
        "at": content.marker.at.isoformat(),
        "summary": content.summary,
        "questions": list(content.questions),
        "changes": [attrs.asdict(change) for change in content.changes],
        "watch": content.watch,
    }


def _described(given: dict[str, Any], now: datetime) -> Intervention:
    if bool(given["changes"]) == bool(given["questions"]):
        raise TurnchartError("a case either changes the plan or asks questions: give --change or --question")
    if given["questions"] and (given["watch"] or given["clear_rounds"]):
        raise TurnchartError("questions are never observed, so --watch and --clear-rounds need --change")
    if not given["summary"].strip():
        raise TurnchartError("--summary must not be blank")
    at = read_time(given["at"]) if given["at"] else now
    if not at:
        raise TurnchartError(f"--at {given['at']!r:.60} is not a time such as 2026-03-02T09:00+08:00")
    try:
        timeout = read_duration(given["timeout"]) if given["timeout"] else None
    except ValueError as error:
        raise TurnchartError(f"--timeout: {error}") from None
    kind: Any = "checkin" if given["questions"] else "plan-change"
    marker = Marker(kind, at, at.isoformat(timespec="seconds"), timeout, given["clear_rounds"])
    changes = typed_changes(given["changes"])
    return Intervention(marker, given["summary"], given["questions"], changes, watch=given["watch"])


def _pick(found: list[Standing], name: str) -> Standing:
    """By its key; else the latest case of the file with that name, or with a name that begins so."""
    wanted = os.path.basename(name).lower()
    matches = (
        [each for each in found if each.key == name]
        or [each for each in found if each.file.lower() == wanted]
        or [each for each in found if each.file.lower().startswith(wanted)]
    )
    if not matches:
        raise TurnchartError(unknown("case", name, {each.file or each.key or "" for each in found}))
    if len(subjects := sorted({each.subject for each in matches})) > 1:
        raise TurnchartError(f"{name} is a case of {', '.join(subjects[:20])}: name one with --subject")
    if len(files := sorted({each.file for each in matches})) > 1:
        raise TurnchartError(f"{name} could be {' or '.join(files)}")
    return matches[-1]


def _brief(each: Standing) -> dict[str, Any]:
    case = each.case
    return {
        "subject": None if each.subject == NOBODY else each.subject,
        "key": each.key,
        "file": each.file,
        "kind": case and case.kind,
        "at": case and case.filed_at.isoformat(),
        "state": each.state,
        "summary": case and case.summary,
        "next": each.next,
        "stuck": each.stuck,
    }


def _details(each: Standing) -> dict[str, Any]:
    case = each.case
    assert case
    names = "questions changes prose counter user_response by_default in_force previous watch deferred"
    seen = case.observation.seen if case.observation else []
    return {name: getattr(case, name) for name in names.split()} | {"answers": case.replies, "seen": seen}


def _print_preview(preview: Preview) -> None:
    for line in preview.diff.split("\n")[:-1]:
        _say(line, fg=_COLOURS.get(line[:1]))
    for warning in preview.warnings:
        _say(f"warning: {warning}", fg="yellow")
    if preview.error:
        _say(preview.error, fg="red")


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _say(text: str, **style: Any) -> None:
    click.secho(printable(text.expandtabs(4)), **style)

"""`turnchart interventions`."""

import os
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

import attrs
import click

from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import TurnchartError, unknown
from turnchart.runtime.cli.options import DEFAULT_DB, Options, common
from turnchart.runtime.cli.results import print_report, styled
from turnchart.runtime.companion.workspace.filing import draft
from turnchart.runtime.companion.workspace.pattern import Pattern
from turnchart.runtime.companion.workspace.preview import Preview, preview_case, preview_file
from turnchart.runtime.companion.workspace.status import NOBODY, CaseStatus, case_statuses
from turnchart.runtime.runtime import Runtime
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.folder import Folder
from turnchart.store.workspace.intervention import intervention_names, read_intervention
from turnchart.store.workspace.textfile import TextFile, read_text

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
        found = _statuses(runtime, subject)
    recent = [each for each in found if everything or not each.is_over]
    shown = [each for each in recent if each.stuck or not stuck]
    over, hint = sum(each.is_over for each in found), " (--all shows them)" if len(recent) < len(found) else ""
    total = f"{len(found) - over} open, {sum(bool(each.stuck) for each in found)} stuck, {over} finished{hint}"
    print_report(options.json, list(map(_brief, shown)), *_list_lines(shown), total)
    return int(stuck and bool(shown))


@interventions.command()
@click.argument("case")
@_subject
@common
def show(options: Options, case: str, subject: str | None) -> None:
    """Show one case and its change to the plan. CASE is a key or a file name."""
    with _open(options) as runtime:
        found = _pick(_statuses(runtime, subject), case)
        link, data = runtime.workspace, found.case
        pending = data and (data.in_force or not found.is_over)
        preview = preview_case(data, link.files(found.subject)) if link and data and pending else Preview()
    shown = _brief(found)
    if data:
        names = "questions changes prose counter user_response by_default in_force previous watch deferred"
        shown |= {name: getattr(data, name) for name in names.split()}
        shown |= {"answers": data.replies, "seen": data.observation.seen if data.observation else []}
    title = "\nIn force:" if data and data.in_force else "\nOn acceptance:"
    lines = _preview_lines(title if preview.diff else "", attrs.evolve(preview, error=None) if found.stuck else preview)
    print_report(options.json, shown | attrs.asdict(preview), *_detail_lines(shown), *lines)


@interventions.command()
@click.argument("name")
@_subject
@click.option("--summary", required=True, help="What it is about, in a line.")
@click.option("--change", "changes", multiple=True, help="'field: old -> new', 'field: new' or 'add field: value'.")
@click.option("--question", "questions", multiple=True, help="A thing to find out, in place of changes.")
@click.option("--rationale", default="", help="Why. The model reads it; the user does not.")
@click.option("--watch", default="", help="What to watch once it is in force, or 'none'.")
@click.option("--timeout", metavar="48h", help="How long until silence accepts it.")
@click.option("--clear-rounds", type=click.IntRange(1, 9999), help="How many clear rounds end the observation.")
@click.option("--at", metavar="TIME", help="When it counts as filed.  [default: now]")
@click.option("--force", is_flag=True, help="Write it even if PLAN.md could not take the change now.")
@common
def new(options: Options, name: str, subject: str | None, force: bool, **given: Any) -> int:
    """Write NAME-INTERVENTION.md into a workspace. --change and --question can be repeated."""
    if bool(given["changes"]) == bool(given["questions"]):
        raise TurnchartError("a case either changes the plan or asks questions: give --change or --question")
    if given["questions"] and (given["watch"] or given["clear_rounds"]):
        raise TurnchartError("questions are never observed, so --watch and --clear-rounds need --change")
    pattern, now = _setting(options, subject)
    if pattern.per_subject and subject is None:
        raise TurnchartError(f"the workspace {pattern.text} is one for each subject: name one with --subject")
    folder = Folder(_folders(pattern, subject)[0])
    marker = {key: given.pop(key) for key in ("at", "timeout", "clear_rounds")}
    file = draft(name, marker | {"at": marker["at"] or now.isoformat(timespec="seconds")}, **given)
    if folder.path(file.name).exists():
        raise file.error("a case of that name is there already; edit it, or choose another name")
    preview, path = _preview(file, folder, now), _shown(folder.root / file.name)
    if written := force or not preview.error:
        folder.save(file)
    lines = _preview_lines(f"Wrote {path}" if written else f"Did not write {path} (--force would)", preview)
    print_report(options.json, {"file": path, "written": written} | attrs.asdict(preview), *lines)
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
    pattern, now = _setting(options, subject)
    plan = read_text(plan_file) if plan_file else None
    reports, lines = [], []
    for path in files or _folders(pattern, subject):
        folder = Folder(path if path.is_dir() else path.parent)
        for name in intervention_names(folder) if path.is_dir() else [path.name]:
            understood, preview = _checked(folder, name, now, plan)
            shown = _shown(folder.root / name)
            reports.append({"file": shown, "ok": not preview.error} | understood | attrs.asdict(preview))
            lines += _preview_lines(f"{'FAIL' if preview.error else 'ok'}  {shown}", preview)
            lines += [f"asks: {question}" for question in understood.get("questions", ())]
    print_report(options.json, reports, *(lines or ["There is no *-INTERVENTION.md to check."]))
    return int(not all(report["ok"] for report in reports))


def _checked(folder: Folder, name: str, now: datetime, plan: TextFile | None) -> tuple[dict[str, Any], Preview]:
    """Return what a file was understood to say, and its preview."""
    try:
        content = read_intervention(file := folder.read(name))
    except FileError as error:
        return {}, Preview(error=str(error))
    preview = _preview(file, folder, now, plan)
    if name not in intervention_names(folder):
        preview.warnings.append("it is picked up only under a name that ends in -INTERVENTION.md")
    said = attrs.asdict(content, filter=lambda field, _: field.name not in ("marker", "prose"))
    return {"kind": content.marker.kind, "at": content.marker.at.isoformat()} | said, preview


def _preview(file: TextFile, folder: Folder, now: datetime, plan: TextFile | None = None) -> Preview:
    preview, marker = preview_file(file, folder, plan), read_intervention(file).marker
    if marker.at.replace(tzinfo=marker.at.tzinfo or now.tzinfo) > now + timedelta(minutes=5):
        preview.warnings.append(f"at={marker.at_text} is in the future; its time will count from now")
    return preview


def _open(options: Options, *, needs_cases: bool = True) -> Runtime:
    """Open the database, or an empty one in memory: files can be looked at before any turn has made it."""
    db = options.db or DEFAULT_DB
    if "://" in db or Path(db).exists() or (needs_cases and not options.workspace and db != ":memory:"):
        return options.open(create=False, read_only=True)
    if needs_cases and db != ":memory:":
        click.echo(f"There is no database {db}, so this is from the files alone.", err=True)
    return attrs.evolve(options, db=":memory:").open()


def _statuses(runtime: Runtime, subject: str | None) -> list[CaseStatus]:
    if runtime.workspace:
        # A mistyped workspace must not pass for an empty one.
        _folders(runtime.workspace.pattern, None)
    return list(case_statuses(runtime, subject))


def _setting(options: Options, subject: str | None) -> tuple[Pattern, datetime]:
    """Return the workspace, which the database may remember, and the time in the subject's zone."""
    with _open(options, needs_cases=False) as runtime, runtime.view(subject or NOBODY) as view:
        return runtime.workspace.pattern if runtime.workspace else Pattern("."), runtime.now().astimezone(view.zone)


def _folders(pattern: Pattern, subject: str | None) -> list[Path]:
    """Return one subject's workspace, or all of them. Raises `TurnchartError` for one that is not there."""
    subjects = [subject or NOBODY] if subject or not pattern.per_subject else pattern.subjects()
    paths = [pattern.folder(each) for each in subjects]
    for path in paths or [Path(pattern.text.partition("{subject}")[0] + "x").parent]:
        if not path.is_dir():
            raise TurnchartError(f"workspace {_shown(path)}: there is no such folder")
    return paths


def _pick(found: list[CaseStatus], name: str) -> CaseStatus:
    """Find a case by its key, or else the latest case of the file whose name is `name` or begins with it."""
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


def _brief(each: CaseStatus) -> dict[str, Any]:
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


def _list_lines(cases: list[CaseStatus]) -> Iterator[str]:
    for subject, own in groupby(cases, lambda each: each.subject):
        yield styled("the workspace" if subject == NOBODY else subject, bold=True)
        for each in own:
            yield f"  {each.state:<12} {each.key or each.file}"
            yield from (f"{'':15}{line}" for line in (each.case and one_line(each.case.summary, 60), each.next) if line)
            yield from (styled(f"{'':15}STUCK: {reason}", fg="red") for reason in each.stuck)


def _detail_lines(details: dict[str, Any]) -> Iterator[str]:
    for name, value in details.items():
        lines = [f"{k}: {'(absent)' if v is None else v}" for k, v in value.items()] if type(value) is dict else value
        for number, line in enumerate(lines if isinstance(lines, list) else [lines] if lines else []):
            yield f"{'' if number else name.replace('_', ' '):<14} {'yes' if line is True else line}"


def _preview_lines(title: str, preview: Preview) -> list[str]:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return [
        *([styled(title, bold=True)] if title else []),
        *(styled(line.expandtabs(4), fg=colours.get(line[:1])) for line in preview.diff.split("\n")[:-1]),
        *(styled(f"warning: {warning}", fg="yellow") for warning in preview.warnings),
        *([styled(preview.error, fg="red")] if preview.error else []),
    ]


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

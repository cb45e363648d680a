"""`turnchart events`."""

import inspect
from typing import Any

import click

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.outline import Outline
from turnchart.runtime.cli.options import Options, common, print_json


@click.command()
@click.argument("machine", required=False)
@common
def events(options: Options, machine: str | None) -> None:
    """List the events that a chart takes, with their fields."""
    registry = options.engine().registry
    outlines = [registry[machine]] if machine else list(registry)
    listed = [_event(outline, name, options.policy) for outline in outlines for name in outline.sendable]
    if options.json:
        print_json(listed)
        return
    for event in listed:
        source = event["source"] + (", offered to the model" if event["model"] and event["source"] != "user" else "")
        click.echo(f"{event['machine']} {click.style(event['name'], bold=True)} ({source}): {event['description']}")
        for name, field in event["fields"]["properties"].items():
            need = ", required" if name in event["fields"]["required"] else ""
            click.echo(f"    {name} ({_kind(field)}{need})  {field.get('description', '')}".rstrip())


def _event(outline: Outline, name: str, policy: BasePolicy) -> dict[str, Any]:
    from turnchart.runtime.conversation.schema import schema_of

    kind, info = outline.events[name], outline.info(name)
    return {
        "machine": outline.name,
        "name": name,
        "source": info.source,
        "model": info.model,
        "description": " ".join(policy.fill(inspect.getdoc(kind) or "", outline.name).split()),
        "states": outline.states_with(name),
        "fields": schema_of(kind, for_model=False),
    }


def _kind(field: dict[str, Any]) -> str:
    if "anyOf" in field:
        return " or ".join(map(_kind, field["anyOf"]))
    if "enum" in field:
        return " | ".join(map(str, field["enum"]))
    if field.get("type") == "array":
        return f"list of {_kind(field['items'])}"
    return str(field.get("format") or field.get("type", "anything"))

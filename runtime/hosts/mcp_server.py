"""The MCP server. It uses the SDK's low-level one, because the tools come from charts and not from functions."""

import sys
from contextlib import redirect_stdout
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from turnchart.machines.core.codec import to_json
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.hosts import views
from turnchart.runtime.hosts.lanes import Lanes
from turnchart.runtime.hosts.toolbox import Toolbox


def make_server(toolbox: Toolbox) -> Server[Any]:
    # Clients send a model's parallel calls at once, and their order decides what a chart says.
    lanes = Lanes()

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=name,
                description=entry.schema["description"],
                input_schema=toolbox.parameters(entry),
                annotations=types.ToolAnnotations(
                    read_only_hint=entry.read_only, destructive_hint=entry.destructive, open_world_hint=False
                ),
            )
            for name, entry in toolbox.entries.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            answer = await lanes.run(*toolbox.prepare(params.name, params.arguments or {}))
        except (TurnchartError, OSError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=to_json(answer))], structured_content=answer)

    return Server(
        "turnchart",
        version=views.version(),
        instructions=toolbox.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(toolbox: Toolbox) -> None:
    """Serve standard input and output until the client closes them."""

    async def run() -> None:
        server = make_server(toolbox)
        async with stdio_server() as (reading, writing):
            # What a chart prints would otherwise wait in a buffer, and reach the client when the SDK lets go.
            with redirect_stdout(sys.stderr):
                await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)

"""The MCP server. It uses the SDK's low-level one, because the tools come from charts and not from functions."""

from importlib.metadata import PackageNotFoundError, version
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from turnchart.machines.core.codec import to_json
from turnchart.machines.errors import TurnchartError
from turnchart.runtime.hosts.toolbox import Toolbox


def make_server(toolbox: Toolbox) -> Server[Any]:
    # Clients send a model's parallel calls at once, and their order decides what a chart says.
    one_at_a_time = anyio.Lock()

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=name,
                description=entry.schema["description"],
                input_schema=toolbox.parameters(entry),
                annotations=types.ToolAnnotations(read_only_hint=entry.read_only, open_world_hint=False),
            )
            for name, entry in toolbox.entries.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            async with one_at_a_time:
                answer = await anyio.to_thread.run_sync(toolbox.call, params.name, params.arguments or {})
        except TurnchartError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=to_json(answer))], structured_content=answer)

    return Server(
        "turnchart",
        version=_version(),
        instructions=toolbox.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve(toolbox: Toolbox) -> None:
    """Serve standard input and output until the client closes them."""

    async def run() -> None:
        server = make_server(toolbox)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)


def _version() -> str:
    try:
        return version("turnchart")
    except PackageNotFoundError:
        return ""

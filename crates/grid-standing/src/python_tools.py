"""Serve the Claude Agent SDK tools of Python modules as one stdio MCP server.

Usage: python3 python_tools.py MODULE.py ...
"""

import asyncio
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO


def module_values(path: Path) -> Iterator[object]:
    """Import a file or a package and yield its globals, with lists and tuples opened."""
    if not path.exists():
        sys.exit(f"{path}: no such file")
    sys.path.insert(0, str(path.parent))
    # By name, so that modules which import each other are loaded only once.
    module = importlib.import_module(path.stem)
    source = path / "__init__.py" if path.is_dir() else path
    if Path(module.__file__ or "").resolve() != source.resolve():
        sys.exit(f"{path}: another module is named {path.stem!r}; rename the file")
    for value in list(vars(module).values()):
        yield from value if isinstance(value, (list, tuple)) else [value]


async def serve(server: Any, requests: TextIO, replies: TextIO) -> None:
    """Answer MCP requests until the client closes the stream."""
    from anyio import wrap_file
    from mcp.server.stdio import stdio_server

    async with stdio_server(wrap_file(requests), wrap_file(replies)) as (read, write):
        await server.run(read, write, server.create_initialization_options())


def main() -> None:
    """Collect the tools of the modules on the command line and serve them."""
    # Keep the protocol on private descriptors: the modules and their child
    # processes print to stderr and read an empty stdin.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    with open(os.devnull, "rb") as empty:
        os.dup2(empty.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    try:
        from claude_agent_sdk import SdkMcpTool, create_sdk_mcp_server
    except ImportError as error:
        sys.exit(f"{error}: run `pip install claude-agent-sdk`")

    paths = [Path(argument).absolute() for argument in sys.argv[1:]]
    del sys.argv[1:]
    tools: dict[str, SdkMcpTool[Any]] = {}
    for path in paths:
        for value in module_values(path):
            if not isinstance(value, SdkMcpTool):
                continue
            if tools.setdefault(value.name, value) is not value:
                sys.exit(f"{path}: two different tools are named {value.name!r}")
    if not tools:
        sys.exit("no @tool functions found in the given modules")

    config = create_sdk_mcp_server("python", tools=list(tools.values()))
    asyncio.run(serve(config["instance"], requests, replies))


if __name__ == "__main__":
    main()

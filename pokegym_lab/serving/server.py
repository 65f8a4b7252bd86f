"""A seat as the three tools of an MCP server."""

from collections.abc import Iterable
from typing import Annotated

from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from pokegym_agents.models import Part
from pokegym_agents.models.images import to_jpeg
from pokegym_lab.serving.seat import Refused, Seat

_INSTRUCTIONS = (
    "You are the player of a game. Read `rules`, call `look`, and then `act` turn by turn until you are told "
    "that the trial is over. Use only these tools to find out about the game."
)
_Command = Annotated[str, Field(max_length=1000)]
_Commands = Annotated[
    list[_Command], Field(max_length=1000, description="Their names in order, as many as `rules` allows.")
]
_Reasoning = Annotated[str, Field(max_length=100_000, description="Why. It is kept in the episode's record.")]
_Content = list[str | Image]


def make_server(seat: Seat) -> MCPServer:
    server = MCPServer("pokegym", instructions=_INSTRUCTIONS, log_level="WARNING")
    read_only = ToolAnnotations(read_only_hint=True, open_world_hint=False)

    @server.tool(annotations=read_only, structured_output=False)
    def rules() -> _Content:
        """Read how the game works, and which commands it has."""
        return _as_content(seat.rules())

    @server.tool(annotations=read_only, structured_output=False)
    def look() -> _Content:
        """See your task, and the game as it is now. It costs nothing. Call it when an episode begins."""
        return _as_content(seat.look())

    @server.tool(annotations=ToolAnnotations(open_world_hint=False), structured_output=False)
    def act(commands: _Commands, reasoning: _Reasoning = "") -> _Content:
        """Play one turn, and see what follows: the next turn, or how the episode went."""
        try:
            return _as_content(seat.act(commands, reasoning))
        except Refused as refusal:
            raise ToolError(str(refusal)) from None

    return server


def _as_content(parts: Iterable[Part]) -> _Content:
    return [part if isinstance(part, str) else Image(data=to_jpeg(part), format="jpeg") for part in parts]

"""`pokegym agents` and `pokegym prompts`."""

from pathlib import Path
from typing import Annotated

import typer


def agents() -> None:
    """List the agents that --agent knows by name."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from pokegym_agents.registry import registered_agents
    from pokegym_lab.families.reference_agents import LAB_AGENTS

    table = Table("Agent", "What it does", box=None, pad_edge=False)
    for name in sorted(registered_agents(LAB_AGENTS)):
        table.add_row(Text(name), Text(_summarise(name)))
    Console().print(table)
    typer.echo("\nAn agent of your own is named as file.py:Class.")


def _summarise(name: str) -> str:
    from pokegym_agents import SetupError, find_agent
    from pokegym_lab.families.reference_agents import LAB_AGENTS, PrivilegedAgent

    try:
        agent_class = find_agent(name, extra=LAB_AGENTS)
    except SetupError as error:  # One broken plugin should not hide the other agents.
        return str(error)
    summary = (agent_class.__doc__ or "").strip().partition("\n")[0]
    return f"Privileged. {summary}" if issubclass(agent_class, PrivilegedAgent) else summary


def prompts(
    agent: Annotated[str, typer.Argument(help="A baseline, such as reflexion.")],
    folder: Annotated[Path, typer.Argument(help="Where to put the copies.")],
) -> None:
    """Copy a baseline's prompts into a folder, to edit them."""
    from pokegym_agents import SetupError, find_agent
    from pokegym_agents.baselines.method import Method
    from pokegym_agents.baselines.templates import built_in_files
    from pokegym_lab.families.reference_agents import LAB_AGENTS

    agent_class = find_agent(agent, extra=LAB_AGENTS)
    if not issubclass(agent_class, Method):
        raise SetupError(f"{agent} has no prompts that can be replaced. Name a baseline, such as reflexion.")
    files = built_in_files(agent_class.name)
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise SetupError(f"{folder / taken[0]} exists, and may hold your edits. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).write_bytes(file.read_bytes())
    typer.echo(
        f"Wrote {len(files)} prompts. Edit or delete any, and run with --agent {agent},prompts={folder}"
    )

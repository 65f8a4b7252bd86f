"""`pokegym agents`."""

import typer


def agents() -> None:
    """List the agents that --agent knows by name."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from pokegym_agents.registry import registered_agents
    from pokegym_lab.privileged import LAB_AGENTS

    table = Table("Agent", "What it does", box=None, pad_edge=False)
    for name in sorted(registered_agents(LAB_AGENTS)):
        table.add_row(Text(name), Text(_summarise(name)))
    Console().print(table)
    typer.echo("\nAn agent of your own is named as file.py:Class.")


def _summarise(name: str) -> str:
    from pokegym_agents import SetupError, find_agent
    from pokegym_lab.privileged import LAB_AGENTS, PrivilegedAgent

    try:
        agent_class = find_agent(name, extra=LAB_AGENTS)
    except SetupError as error:  # One broken plugin should not hide the other agents.
        return str(error)
    summary = (agent_class.__doc__ or "").strip().partition("\n")[0]
    return f"Privileged. {summary}" if issubclass(agent_class, PrivilegedAgent) else summary

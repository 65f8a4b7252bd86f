"""AgentSquare (Shang et al., 2025): modules that are code, and a search over their combinations."""

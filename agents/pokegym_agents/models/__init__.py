"""Language and vision-language models, behind one small metered interface.

This package is internal. Its public names are exported by `pokegym_agents`.
"""

from pokegym_agents.models.interface import Backend, Model, Reply, Request, Usage
from pokegym_agents.models.loading import load_model
from pokegym_agents.models.messages import Image, Message, Part, Tool, ToolCall

__all__ = [
    "Backend",
    "Image",
    "Message",
    "Model",
    "Part",
    "Reply",
    "Request",
    "Tool",
    "ToolCall",
    "Usage",
    "load_model",
]

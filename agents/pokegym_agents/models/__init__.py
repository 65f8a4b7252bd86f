"""Language and vision-language models, behind one small metered interface.

This package is internal. Its public names are exported by `pokegym_agents`.
"""

from pokegym_agents.models.interface import Backend, Image, Model, Part, Reply, Request, Usage
from pokegym_agents.models.loading import load_model

__all__ = ["Backend", "Image", "Model", "Part", "Reply", "Request", "Usage", "load_model"]

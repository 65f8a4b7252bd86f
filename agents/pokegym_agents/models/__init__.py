"""Language and vision-language models, behind one small metered interface.

This is internal. What users need of it is in `pokegym_agents`.
"""

from pokegym_agents.models.interface import Backend, Image, Model, Part, Reply, Request, Usage
from pokegym_agents.models.loading import load_model

__all__ = ["Backend", "Image", "Model", "Part", "Reply", "Request", "Usage", "load_model"]

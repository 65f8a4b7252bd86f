"""From a model's name to its back end. The heavy libraries are imported only here, and only on demand."""

import functools

from pokegym_agents.errors import SetupError, needs_extra, suggest
from pokegym_agents.models.interface import Backend, Model

PROVIDERS = ("openai", "anthropic", "google", "local")
DEFAULT_TIMEOUT = 300.0


def load_model(
    name: str, *, base_url: str | None = None, timeout: float = DEFAULT_TIMEOUT, seed: int | None = None
) -> Model:
    """Return a model with a fresh meter.

    Args:
        name: `openai:NAME`, `anthropic:NAME`, `google:NAME`, or `local:` and a Hugging Face id or folder.
        base_url: A server that speaks the provider's API, such as vLLM, Ollama or llama.cpp for `openai:`.
        timeout: Seconds allowed for a hosted request, retries included.
        seed: Seeds a local model's sampling.
    """
    return Model(load_backend(name, base_url, timeout), seed=seed)


def load_backend(name: str, base_url: str | None = None, timeout: float = DEFAULT_TIMEOUT) -> Backend:
    """Return the back end for `name`, which a process loads once and then shares."""
    provider, _, model = name.partition(":")
    if not model:
        raise SetupError(f"Name the model as PROVIDER:NAME, not {name!r}. Providers: {', '.join(PROVIDERS)}.")
    if provider not in PROVIDERS:
        raise SetupError(f"There is no model provider called {provider!r}. {suggest(provider, PROVIDERS)}")
    if base_url and provider == "local":
        raise SetupError(
            f"A local: model runs in this process. To use the server at {base_url}, say openai:{model}."
        )
    if base_url and not base_url.startswith(("http://", "https://")):
        raise SetupError(f"The base URL must start with http:// or https://, and {base_url!r} does not.")
    return _load(provider, model, base_url, timeout)


@functools.cache
def _load(provider: str, model: str, base_url: str | None, timeout: float) -> Backend:
    if provider == "local":
        with needs_extra("learn", "A local: model"):
            from pokegym_agents.models.local import LocalBackend
        return LocalBackend(model)
    with needs_extra("llm", "A hosted model"):
        from pokegym_agents.models.hosted import HostedBackend

        return HostedBackend(provider, model, base_url, timeout)

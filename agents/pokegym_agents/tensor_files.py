"""Reads and writes versioned safetensors files, which unlike pickles run no code when they are loaded."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
from torch import Tensor

from pokegym_agents.errors import SetupError, check_version

_FORMAT_VERSION = 1


def pack_tensors(tensors: Mapping[str, Tensor], **metadata: str) -> bytes:
    # Each is copied, since safetensors refuses tensors that share their memory.
    own = {name: tensor.clone().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(own, {"format_version": str(_FORMAT_VERSION), **metadata})


@contextmanager
def open_tensors(path: Path, complaint: str) -> Iterator[tuple[dict[str, Tensor], dict[str, str]]]:
    """Yield the tensors and the metadata. If they prove not to fit, raise `SetupError` with `complaint`."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        check_version(path, metadata["format_version"], _FORMAT_VERSION)
        yield safetensors.torch.load_file(path), metadata
    except (OSError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise SetupError(complaint) from error

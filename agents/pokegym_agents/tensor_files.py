"""Reads and writes versioned safetensors files, which unlike pickles run no code when they are loaded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import safetensors.torch
from torch import Tensor

from pokegym_agents.errors import SetupError, check_version

Tensors = dict[str, Tensor]
Migration = Callable[[Tensors], Tensors]
"""Turns the tensors of one version of a file's format into those of the next. The first version is 1."""


def pack_tensors(tensors: Mapping[str, Tensor], version: int = 1, **metadata: str) -> bytes:
    # Each is copied, since safetensors refuses tensors that share their memory.
    own = {name: tensor.clone().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(own, {"format_version": str(version), **metadata})


@contextmanager
def open_tensors(
    path: Path, complaint: str, migrations: Sequence[Migration] = ()
) -> Iterator[tuple[Tensors, dict[str, str]]]:
    """Yield the tensors and the metadata. If they prove not to fit, raise `SetupError` with `complaint`."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        tensors, version = safetensors.torch.load_file(path), metadata["format_version"]
        for number, migrate in enumerate(migrations, 1):
            if version == str(number):
                tensors, version = migrate(tensors), str(number + 1)
        check_version(path, version, len(migrations) + 1)
        yield tensors, metadata
    except (OSError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise SetupError(complaint) from error

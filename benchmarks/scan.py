"""A wildcard scan of a 2 GiB process, as a ratio to PyMemoryEditor's own, on one core.

    make benchmark

Half of the process is zeros, and the rest random bytes, floats and small integers. Each pattern is
planted three times, once across the edge of a chunk. Both scanners must find exactly those.
"""

import multiprocessing
import os
import time
import tracemalloc
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection

import numpy as np
import PyMemoryEditor

from pokegym_env.desktop.process_memory import ProcessMemory
from pokegym_env.memory.signature import Signature, scan

SIZE, ROUNDS = 2 << 30, 5
PATTERNS = {
    "written by hand": "50 4C 59 52 ?? ?? ?? ?? 43 49 54 59 00 00 80 3F ?? ?? ?? ?? 64 00 00 00",
    "as discovery finds them": "10 00 00 00 38 00 ?? ?? ?? ?? 00 00 00 00 ?? ?? ?? ?? 06 0C 00 02 64",
}
PLANTED = (12_345, (1 << 29) - 26, SIZE - 1000)


def hold_memory(pipe: Connection) -> None:
    rng, part = np.random.default_rng(0), SIZE // 32
    heap = np.full(SIZE, 0, np.uint8)
    for number, piece in enumerate(heap[: SIZE // 2].reshape(-1, part)):
        kinds = (
            lambda: np.frombuffer(rng.bytes(part), np.uint8),
            lambda: 100 * rng.standard_normal(part // 4, np.float32),
            lambda: rng.integers(0, 1000, part // 4, np.int32),
        )
        piece[:] = kinds[number % 3]().view(np.uint8)
    starts = []
    for number, pattern in enumerate(PATTERNS.values()):
        for start in PLANTED:
            for position, value in Signature.parse(pattern).fixed:
                heap[start + 100 * number + position] = value
        starts.append([heap.ctypes.data + start + 100 * number for start in PLANTED])
    pipe.send(starts)
    pipe.recv()


def seconds(search: Callable[..., Iterable[object]], *arguments: object, expected: list[int]) -> float:
    start = time.perf_counter()
    found = list(search(*arguments))
    assert found == expected, found
    return time.perf_counter() - start


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    pipe, other_end = multiprocessing.Pipe()
    child = multiprocessing.get_context("spawn").Process(target=hold_memory, args=[other_end], daemon=True)
    child.start()
    planted = pipe.recv()
    memory, peer = ProcessMemory(child.pid), PyMemoryEditor.OpenProcess(pid=child.pid)
    for (name, pattern), starts in zip(PATTERNS.items(), planted, strict=True):
        signature = Signature.parse(pattern)
        rounds = [
            (
                seconds(scan, memory, signature, expected=starts),
                seconds(peer.search_by_pattern, pattern, expected=starts),
            )
            for _ in range(ROUNDS)
        ]
        (ours, theirs), ratios = np.median(rounds, axis=0), [theirs / ours for ours, theirs in rounds]
        tracemalloc.start()
        seconds(scan, memory, signature, expected=starts)
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        print(
            f"{name}: ours {ours:.2f} s and {peak:.1f} MiB, PyMemoryEditor {theirs:.2f} s, "
            f"{np.median(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})"
        )
    pipe.send("done")
    child.join()


if __name__ == "__main__":
    main()

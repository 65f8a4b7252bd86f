"""How much the record of requests adds to a trial's files, with a scripted server on loopback.

The server's replies are as short as a model's get, which makes the rest of a trial small. Its reasoning is
random words, which compress worse than a model's.

make benchmark
"""

import json
import random
import re
import tempfile
import threading
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import runner_workers

import pokegym_lab

WORDS = re.findall(r"[a-z]+", " ".join(topics.values()))
"""Those of Python's own help."""
LATENT: dict[str, Any] = {"env": "PokeGym-Latent-v0", "tasks": "fact-001"}
GAMES = {
    "the city's pictures": LATENT,
    "the city's text view": LATENT | {"env_options": {"views": ["text"]}},
    "Othello6": {"env": "Othello6-v0"},
    "CircleCat": {"env": "CircleCat-v0"},
}
AGENTS = ["zero-shot", "in-context", "reflexion"]
MOVES = ["MoveForward", "MoveForward", "RotateLeft", "RotateRight", "PressA"]


class Player(runner_workers.Handler):
    def reply_to(self, body: bytes) -> str:
        rng, text = random.Random(body), " ".join(random.Random(body).choices(WORDS, k=20))
        legal = re.search(r"Legal now: (every command except .*?|.*?)\.", body.decode())
        if not legal:
            actions = rng.choices(MOVES, k=3)
        elif legal[1].startswith("every"):
            cells = (f"r{row}c{column}" for row in range(11) for column in range(11))
            actions = [rng.choice([each for each in cells if each not in re.findall(r"\w+", legal[1])])]
        else:
            actions = [rng.choice(legal[1].split(", ")).partition(" to ")[0]]
        return json.dumps({"reasoning": text, "actions": actions, "reflection": text})


def growth(folder: Path) -> tuple[int, int]:
    """Return the bytes of the requests and their pictures, and those of the trial's other files."""
    sizes = {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}
    added = sum(size for path, size in sizes.items() if {"requests.zst", "pictures"} & set(path.parts))
    return added, sum(sizes.values()) - added


def main() -> None:
    runner_workers.LATENCY = 0
    with runner_workers.Server(("127.0.0.1", 0), Player) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = {"name": "openai:gpt-4o", "base_url": f"http://127.0.0.1:{server.server_port}"}
        for game, keys in GAMES.items():
            with tempfile.TemporaryDirectory() as out:
                episodes = pokegym_lab.run(agents=AGENTS, model=model, max_cost="none", out=out, **keys)
                for folder in sorted(Path(out).glob("trials/*/*")):
                    (added, rest), calls = (
                        growth(folder),
                        episodes.groupby("agent")["calls"].sum()[folder.name],
                    )
                    print(
                        f"{game}, {folder.name}: {added / rest:.0%}, {added / calls:.0f} bytes a call",
                        flush=True,
                    )


if __name__ == "__main__":
    main()

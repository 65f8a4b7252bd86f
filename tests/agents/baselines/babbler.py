"""A model that can answer every method, and whose replies depend on all that it is sent."""

import hashlib
import json
import re

import numpy as np

from pokegym_agents.models import Reply, Usage

METHODS = [
    *("reflexion", "evoprompt", "evoprompt,variant=de", "promptbreeder", "agentsquare", "evotest"),
    *("cradle", "voyager", "cel", "evolver", "reasoningbank", "in-context"),
]
_WORDS = "wall door bread corner river wait turn check avoid centre threat ladder piano cloud".split()  # noqa: SIM905


class Babbler:
    """Fills in the request's schema, with code that runs. A `wordy` one overruns every bound that it can.

    One reply in `slips` is no JSON.
    """

    def __init__(self, wordy=False, slips=8):
        self.wordy, self.slips, self.requests = wordy, slips, []

    def complete(self, request):
        self.requests.append(request)
        content = [part.encode() if isinstance(part, str) else part.tobytes() for part in request.parts]
        digest = hashlib.sha256(b"".join([request.system.encode(), *content])).digest()
        self._rng, self._request = np.random.default_rng([request.seed, *digest]), request
        has_slipped = self._rng.integers(self.slips) == 0
        text = self._words(5000) if has_slipped else json.dumps(self._fill("", request.schema))
        return Reply(text, Usage(1, 100, 10, 0))

    def _fill(self, key, schema):
        match key, schema:
            case "code" | "extractor", _:
                return self._code()
            case "skill", _:
                return "".join(re.findall(r"^- (\w+\(\))", self._text, re.MULTILINE)[: self._rng.integers(2)])
            case "scores", _:
                return self._rng.random(
                    len(re.findall(r"^\d\. planning=", self._text, re.MULTILINE))
                ).tolist()
            case _, {"$ref": path}:
                return self._fill(key, self._request.schema["$defs"][path.rpartition("/")[2]])
            case _, {"enum": values}:
                return values[self._rng.integers(len(values))]
            case _, {"properties": properties}:
                return {name: self._fill(name, each) for name, each in properties.items()}
            case _, {"items": item, "maxItems": most}:
                return [self._fill(key, item) for _ in range(most)]
            case _, {"type": "string", "maxLength": most}:
                return self._words(most + 100)
            case _, {"type": "boolean"}:
                return bool(self._rng.integers(2))
        return self._rng.random()

    def _code(self):
        """Which kind is wanted shows in the request."""
        kinds = {
            "new planning module": ("task", "return ask(task).split()"),
            "new reasoning module": ("notes", "return propose(notes + ask(notes))"),
            "new tool module": ("moves", "return ask(str(moves)) * 9"),
            "new memory module": ("task, cases", "return str(cases)"),
            '"extractor"': ("log", "return str(log)"),
            "": ("", "play(legal()[-1])\n    print(look() * 9)\n    play(legal()[0])"),
        }
        parameters, body = next(kind for sign, kind in kinds.items() if sign in self._text)
        name = f"made_{self._rng.integers(10**9)}".ljust(60 if self.wordy else 0, "_")
        return f'def {name}({parameters}):\n    """{self._words(1700)}"""\n    {body}'

    def _words(self, most):
        return " ".join(self._rng.choice(_WORDS, most // 4 if self.wordy else 4))[:most]

    @property
    def _text(self):
        return "".join(part for part in self._request.parts if isinstance(part, str))

"""Calls a second with 32 workers and with one, against a scripted server that takes 1 s to reply.

make benchmark
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pokegym_lab import Results

WORKERS, LATENCY = 32, 1.0
TASK = "interact-045"
"""The largest town, with a budget that comes to 120 calls."""

MOVE = {"reasoning": "Onward.", "actions": ["MoveForward", "MoveForward", "RotateLeft"]}


def completion(text: str) -> dict[str, object]:
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1750000000,
        "model": "gpt-4o",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1500, "completion_tokens": 50, "total_tokens": 1550},
    }


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def reply_to(self, body: bytes) -> str:
        return json.dumps(MOVE)

    def do_POST(self) -> None:
        text = self.reply_to(self.rfile.read(int(self.headers["Content-Length"])))
        time.sleep(LATENCY)
        body = json.dumps(completion(text)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 2 * WORKERS


def calls_a_second(url: str, workers: int) -> float:
    """Two episodes for each worker, at the default resolution and under a cap. Start-up counts."""
    with tempfile.TemporaryDirectory() as out:
        line = f"run --agent zero-shot --task {TASK} --model openai:gpt-4o --base-url {url} --max-cost 1000"
        sizes = f"--trials {2 * workers} --workers {workers} --out"
        command = [sys.executable, "-m", "pokegym_lab", *line.split(), *sizes.split(), out]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"OPENAI_API_KEY": "none"})
        seconds, calls = time.perf_counter() - start, Results.load(out).episodes["calls"].sum()
    print(f"{workers} at once: {calls:,} calls in {seconds:.0f} s", flush=True)
    return float(calls / seconds)


def main() -> None:
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        one, many = (calls_a_second(f"http://127.0.0.1:{server.server_port}", each) for each in (1, WORKERS))
    print(f"{one:.2f} and {many:.1f} calls a second: {many / one:.1f} times")


if __name__ == "__main__":
    main()

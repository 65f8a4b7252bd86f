"""A scripted model behind the providers' HTTP APIs."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ModelServer(ThreadingHTTPServer):
    """A model API on loopback. It sends `script` in order and repeats the last entry.

    An entry is a reply's text, a (status, JSON body or list of events) pair, None to stay silent, or a
    function from the request to one of those.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.keys = [], [], []
        self.paths, self.headers = [], []
        self.stopping = threading.Event()

    def handle_error(self, request, client_address):
        """Some tests kill their clients."""
        if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
            super().handle_error(request, client_address)

    @staticmethod
    def completion(content, *, model="gpt-4o", finish="stop", usage=(1000, 100), **fields):
        message = {"role": "assistant", "content": content, **fields}
        body = {"id": "1", "object": "chat.completion", "created": 1750000000, "model": model}
        body["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
        if usage:
            body["usage"] = {
                "prompt_tokens": usage[0],
                "completion_tokens": usage[1],
                "total_tokens": sum(usage),
            }
        return 200, body

    @classmethod
    def tool_call(cls, name, arguments, call_id="call_1"):
        call = {
            "id": call_id,
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        return cls.completion(None, finish="tool_calls", tool_calls=[call])

    @staticmethod
    def message(text, *, stop="end_turn"):
        """Anthropic's reply to a request that has a limit. Any other is streamed."""
        body = {"id": "1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-6"}
        usage = {"input_tokens": 1000, "output_tokens": 100}
        return 200, body | {"content": [{"type": "text", "text": text}], "stop_reason": stop, "usage": usage}

    @staticmethod
    def candidate(text, *, finish="STOP"):
        """Google's reply."""
        return 200, {
            "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}],
            "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100},
            "modelVersion": "gemini-2.5-flash",
        }

    def greeting(self, request):
        """A script's entry that says "Yes." in whichever API it is asked."""
        if "contents" in request:
            return self.candidate("Yes.")
        return self.message("Yes.") if "/v1/messages" in self.paths[-1] else "Yes."

    @staticmethod
    def error(status, code, message):
        return status, {"error": {"message": message, "type": code, "code": code}}


def _event(data):
    return f"event: {data['type']}\ndata: {json.dumps(data)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.paths.append(self.path)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        server.keys.append(self.headers["Authorization"])
        entry = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        entry = entry(request) if callable(entry) else entry
        if entry is None:
            server.stopping.wait()
            return
        status, body = server.completion(entry) if isinstance(entry, str) else entry
        streamed = isinstance(body, list)
        payload = ("".join(map(_event, body)) if streamed else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        if status == 429:
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass

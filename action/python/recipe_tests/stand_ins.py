"""Loopback servers for the real Anthropic and OpenAI clients to talk to."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(api):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, answer = api.answer(self.command, self.path, json.loads(sent) if sent else None)
            is_text = isinstance(answer, str)
            body = (answer if is_text else json.dumps(answer)).encode()
            self.send_response(status)
            self.send_header("content-type", "text/plain" if is_text else "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        api.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield api
        finally:
            server.shutdown()
            thread.join()


def said(text: str, stop_reason: str = "end_turn") -> dict:
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "judge",
        "content": [{"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }
    return {"type": "succeeded", "message": message}


@dataclass
class AnthropicStandIn:
    """Message Batches. A batch ends at its second poll, and its results come in reverse order."""

    result_for: Callable[[str], dict] = lambda text: said(f"Fine. <score>{len(text) * 37 % 101}</score>")
    on_poll: Callable[[], None] = lambda: None
    create_status: int = 200
    creates: int = 0
    batches: list[list[dict]] = field(default_factory=list)
    polled: set[int] = field(default_factory=set)
    url: str = ""

    def answer(self, method, path, body):
        if (method, path) == ("POST", "/v1/messages/batches"):
            self.creates += 1
            if self.create_status != 200:
                return self.create_status, {"type": "error", "error": {"type": "api_error", "message": "No"}}
            self.batches.append(body["requests"])
            return 200, self._batch(len(self.batches) - 1, ended=False)
        number = int(path.split("/")[4])
        if path.endswith("/results"):
            lines = [
                {
                    "custom_id": one["custom_id"],
                    "result": self.result_for(one["params"]["messages"][0]["content"]),
                }
                for one in reversed(self.batches[number])
            ]
            return 200, "".join(json.dumps(line) + "\n" for line in lines)
        self.on_poll()
        ended = number in self.polled
        self.polled.add(number)
        return 200, self._batch(number, ended)

    def _batch(self, number, ended):
        return {
            "id": str(number),
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "results_url": f"{self.url}/v1/messages/batches/{number}/results" if ended else None,
        }


@dataclass
class CompletionsStandIn:
    """The routes of vLLM that are used. It answers with the model's name and the prompt's ids."""

    models: list[str]
    asked: list[dict] = field(default_factory=list)
    url: str = ""

    def answer(self, method, path, body):
        if path == "/v1/models":
            return 200, {"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]}
        if path == "/v1/load_lora_adapter":
            self.models.append(body["lora_name"])
            return 200, "Success"
        if path != "/v1/completions" or body["model"] not in self.models:
            return 404, {"error": {"message": "No such model"}}
        self.asked.append(body)
        reason = "stop" if len(body["prompt"]) % 2 else "length"
        return 200, {
            "choices": [{"index": 0, "text": f"{body['model']} {body['prompt']}", "finish_reason": reason}]
        }

"""A loopback server for the Anthropic Messages API and the OpenAI Chat Completions API."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


def iter_texts(value: object) -> Iterator[str]:
    """Yields every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iter_texts(item)


def format_message_events(model: str, request_index: int, file_to_read: str | None) -> str:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "ok"}
    if file_to_read:
        block = {"type": "tool_use", "id": f"toolu_{request_index}", "name": "Read", "input": {}}
        tool_input = json.dumps({"file_path": file_to_read})
        delta = {"type": "input_json_delta", "partial_json": tool_input}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{request_index}", "type": "message", "role": "assistant", "model": model}
    stop_reason = "tool_use" if file_to_read else "end_turn"
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "usage": usage, "delta": {"stop_reason": stop_reason}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def format_completion(model: str, is_stream: bool) -> str:
    message_key = "delta" if is_stream else "message"
    message = {"role": "assistant", "content": "ok"}
    completion = {
        "id": "completion",
        "object": "chat.completion.chunk" if is_stream else "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, message_key: message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }
    body = json.dumps(completion)
    return f"data: {body}\n\ndata: [DONE]\n\n" if is_stream else body


class MockServer(ThreadingHTTPServer):
    """Records each request that declares tools. Others only generate titles or summaries."""

    def __init__(self, files_to_read: list[str]) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []
        self.files_to_read = iter(files_to_read)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class RequestHandler(BaseHTTPRequestHandler):
    server: MockServer

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        if path not in ("/v1/messages", "/v1/chat/completions"):
            self.send_error(404)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        file_to_read = None
        if request.get("tools"):
            self.server.requests.append(request)
            file_to_read = next(self.server.files_to_read, None)
        is_stream = bool(request.get("stream"))
        if path == "/v1/messages":
            body = format_message_events(request["model"], len(self.server.requests), file_to_read)
        else:
            body = format_completion(request["model"], is_stream)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

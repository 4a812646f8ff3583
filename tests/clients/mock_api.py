"""Scripted stand-ins for the Anthropic Messages API and the OpenAI Responses API, on 127.0.0.1."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def text(value):
    return {"type": "text", "text": value}


def tool(tool_name, /, **arguments):
    return {"type": "tool_use", "id": _new_id("toolu"), "name": tool_name, "input": arguments}


def script(*replies):
    """Answer the requests that offer tools in order, and all others with "ok"."""
    queue = list(replies)
    return lambda body: queue.pop(0) if queue and body.get("tools") else [text("ok")]


class MockApi(ThreadingHTTPServer):
    """Serves from construction until `close()`.

    `respond` takes a request's body. It returns content blocks, or an HTTP status to fail with.
    For the Responses API, a block that is not `text()` is sent as an output item, unchanged.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.respond = script()
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def sent(self, request=-1):
        """One request as text to search: clients put injected text in several places."""
        return json.dumps(self.requests[request], ensure_ascii=False)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._send(404, "")

    do_HEAD = do_GET

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if path not in ("/v1/messages", "/v1/responses"):
            return self._send(404, "{}")
        body = json.loads(data)
        self.server.requests.append(body)
        blocks = self.server.respond(body)
        if isinstance(blocks, int):
            error = {"type": "invalid_request_error", "message": "scripted failure"}
            return self._send(blocks, json.dumps({"type": "error", "error": error}))
        if path == "/v1/responses":
            return self._stream(_response_events(blocks))
        message = _message(body["model"], blocks)
        if body.get("stream"):
            return self._stream(_message_events(message))
        return self._send(200, json.dumps(message))

    def _stream(self, events):
        lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self._send(200, "".join(lines), "text/event-stream")

    def _send(self, status, body, kind="application/json"):
        data = body.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _message(model, blocks):
    calls = any(block["type"] == "tool_use" for block in blocks)
    return {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _message_events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            start, delta = text(""), {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def _response_events(blocks):
    response = {"id": _new_id("resp")}
    yield {"type": "response.created", "response": response}
    for item in blocks:
        if item["type"] == "text":
            content = [{"type": "output_text", "text": item["text"]}]
            item = {"type": "message", "id": _new_id("m"), "role": "assistant", "content": content}
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": response | {"usage": usage}}

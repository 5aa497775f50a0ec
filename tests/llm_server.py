"""An OpenAI-compatible server on loopback that replays answers, for tests and benchmarks."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LlmServer:
    """A context manager. `answer_of_text` takes the last message, which the service has masked.

    It gives a domain's name, None for a refusal, or a dict that is the whole JSON answer.
    `mode` is `answer`, `hang`, `fail` or `lie`, and may be changed at any time. So may `delay`,
    in seconds, and `override`, which gives a request's `(status, headers, body)`, or None.
    """

    def __init__(self, answer_of_text, mode="answer", delay=0):
        self.answer_of_text, self.mode, self.delay = answer_of_text, mode, delay
        self.override = lambda request: None
        self.requests, self.headers = [], []
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.reply_to = self._reply_to
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply_to(self, path, headers, request):
        self.requests.append(request)
        self.headers.append(headers)
        self._closed.wait(None if self.mode == "hang" else self.delay)
        if path.partition("?")[0] != "/v1/chat/completions":
            return 404, {}, b"{}"
        if reply := self.override(request):
            return reply
        if self.mode in ("fail", "hang"):
            return 500, {}, b'{"error": {"message": "It failed."}}'
        text = request["messages"][-1]["content"]
        answer = "no such domain" if self.mode == "lie" else self.answer_of_text(text)
        written = answer if isinstance(answer, dict) else {"domain": answer}
        return 200, {}, completion(json.dumps(written))


def completion(content):
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return json.dumps({"object": "chat.completion", "choices": [choice]}).encode()


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The caller gave up.
            super().handle()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers, body = self.server.reply_to(self.path, dict(self.headers), request)
        self.send_response(status)
        own = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (own | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

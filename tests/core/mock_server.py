"""An OpenAI-compatible server on loopback, whose habits and faults a test can set."""

import json
import re
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

KEY = "sk-unicorn-0123456789"
PATIENCE = 60  # seconds; only a failing test waits this long
WORDS = ["cat", "dog", "room", "meal", "film", "road", "view", "plan", "book", "song"]
SENTENCES = ["Tom sat down.", "She was home.", "Nobody came.", "The rain stopped.", "We all waited.", "Night fell."]


def stock_answer(question, random):
    """It follows the prompt in part: it uses the keywords, and writes of a storm when it is asked to."""
    task = question.rpartition("</text>")[2]
    if "Rewrite" in task:
        text = re.search("<text>(.*)</text>", question)[1]
        return f"{random.choice(['Well', 'Now', 'So', 'Indeed'])}, {text[0].lower()}{text[1:]}"
    if "missing" in task:
        return "Missing: " + random.choice(SENTENCES)
    keywords = re.findall(r'"(\w+)"', task)
    return " ".join(["storm" if "storm" in task else random.choice(WORDS), *keywords])


class MockServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.requests = []  # the path, the headers and the body of each
        self.write = stock_answer
        self.go_on = None  # like `write`, for an answer that was begun; without it, such a request is refused
        self.ignored = set()  # the fields that it takes no notice of
        self.refused = set()  # the fields that it refuses
        self.reply = None  # a status, a body and headers, to send in place of a completion
        self.open = threading.Event()  # while this is clear, requests wait
        self.open.set()
        self.asked, self.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.open.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that has gone away is no fault."""

    def complete(self, body):
        if self.reply:
            return self.reply
        if refused := self.refused & set(body):
            return 400, {"error": {"message": f"unknown field {min(refused)}"}}, {}
        body = {name: value for name, value in body.items() if name not in self.ignored}
        begun = body["messages"][-1]["role"] == "assistant"
        if not (write := self.go_on if begun else self.write):
            return 400, {"error": {"message": "The last message must be the user's."}}, {}
        choices = []
        for place in range(body.get("n", 1)):
            text = write(body["messages"][-1]["content"], Random(body.get("seed", len(self.requests)) + place))
            tokens = [{"token": token, "logprob": -0.1 * len(token)} for token in re.findall(r"\s*\w+|\s*\W", text)]
            scores = {"content": tokens} if body.get("logprobs") else None
            choices.append({"message": {"content": text}, "finish_reason": "stop", "logprobs": scores})
        return 200, {"choices": choices}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers, body))
        server.asked.set()
        while not server.open.is_set():
            if select.select([self.connection], [], [], 0.01)[0]:
                return server.hung_up.set()
        status, reply, headers = server.complete(body)
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
        return None

    def log_message(self, *_):
        pass

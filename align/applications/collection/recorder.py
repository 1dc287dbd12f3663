"""A server, on loopback only, for the page on which speakers read their prompts."""

import json
import secrets
import socketserver
import tempfile
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from align.aligner import Aligner
from align.applications.collection.plan import Plan, named_prompts, prompt_fault, read_plan
from align.applications.collection.takes import audio_path, judge, keep
from phonesets.errors import LexalignError, UsageError

MAX_SECONDS = 120
MIN_RATE, MAX_RATE = 8000, 192_000

_PAGE = Path(__file__).with_name("page")
_FILES = {"": "record.html", **{name: name for name in ("record.js", "capture.js", "record.css")}}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Recorder(socketserver.ThreadingTCPServer):
    """Open `url` in a browser while `serve_forever` runs. Takes go to OUT/SPEAKER/NAME.wav, beside NAME.lab."""

    daemon_threads = True

    def __init__(
        self, plan: Plan | str | PathLike[str], out: str | PathLike[str], aligner: Aligner | None = None, port: int = 0
    ) -> None:
        plan = read_plan(plan) if isinstance(plan, str | PathLike) else plan
        if fault := next(filter(None, (prompt_fault(name, text) for name in plan for text in plan[name])), ""):
            raise UsageError(fault)
        self.prompts = {speaker: named_prompts(speaker, texts) for speaker, texts in plan.items()}
        self.out, self.aligner, self._lock = Path(out), aligner or Aligner(), threading.Lock()
        try:
            self.out.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.out).close()
        except OSError as error:
            raise UsageError(f"cannot write: {error.strerror}", out) from None
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise UsageError(f"cannot listen on port {port}: {error.strerror}") from None
        # Other pages, and other users of this computer, can reach the port but don't know this.
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/{self.secret}/"

    def done(self, speaker: str) -> list[bool]:
        return [audio_path(self.out, speaker, prompt).is_file() for prompt in self.prompts[speaker]]

    def submit(self, speaker: str, number: int, samples: np.ndarray, rate: int, *, insist: bool = False) -> dict:
        """Keep a take if it is good, or if the speaker insists. Says what the page should show."""
        prompt = self.prompts[speaker][number]
        with self._lock:
            fault, spans = ("", ()) if insist else judge(self.aligner, samples, rate, prompt.text)
            if not fault:
                keep(self.out, speaker, prompt, samples, rate)
        return {"fault": fault, "spans": spans}

    def server_close(self) -> None:
        with self._lock:  # a take that is being written is finished first
            super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Recorder
    timeout = 30

    def do_GET(self) -> None:
        if (route := self._route()) is None:
            return
        name, query = route
        if name in _FILES:
            path = _PAGE / _FILES[name]
            self._reply(HTTPStatus.OK, path.read_bytes(), _TYPES[path.suffix])
        elif name == "plan":
            self._reply(HTTPStatus.OK, {"speakers": list(self.server.prompts), "seconds": MAX_SECONDS})
        elif name == "prompts" and (speaker := query.get("speaker", "")) in self.server.prompts:
            texts = [prompt.text for prompt in self.server.prompts[speaker]]
            self._reply(HTTPStatus.OK, {"texts": texts, "done": self.server.done(speaker)})
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    def do_POST(self) -> None:
        if (route := self._route()) is None:
            return
        name, query = route
        try:
            speaker, number, rate = query["speaker"], int(query["prompt"]), int(query["rate"])
            size = int(self.headers["Content-Length"] or "")
            known = name == "take" and 0 <= number < len(self.server.prompts[speaker])
        except KeyError, ValueError:
            known = False
        if not known or not MIN_RATE <= rate <= MAX_RATE or size <= 0 or size % 2:
            return self._refuse(HTTPStatus.BAD_REQUEST, "this is not a take of one of the plan's prompts")
        if size > 2 * rate * (MAX_SECONDS + 5):
            return self._refuse(HTTPStatus.CONTENT_TOO_LARGE, f"a take may last at most {MAX_SECONDS} seconds")
        if len(body := self.rfile.read(size)) < size:
            return self._refuse(HTTPStatus.BAD_REQUEST, "the take did not arrive whole")
        try:
            verdict = self.server.submit(speaker, number, np.frombuffer(body, "<i2"), rate, insist="insist" in query)
        except (LexalignError, OSError) as error:
            return self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
        self._reply(HTTPStatus.OK, verdict)

    def _route(self) -> tuple[str, dict[str, str]] | None:
        """The name and the query, if the request comes from our own page. Any other is refused."""
        path, _, query = self.path.partition("?")
        secret, _, name = path.removeprefix("/").partition("/")
        host = self.headers["Host"] or ""
        origins = [f"http://{host}", *[None] * (self.command == "GET")]
        is_local = host.rpartition(":")[0] in ("127.0.0.1", "localhost")  # and not another site's name for this address
        if (
            is_local
            and self.headers["Origin"] in origins
            and secrets.compare_digest(secret.encode(), self.server.secret.encode())
        ):
            return name, dict(parse_qsl(query))
        self._refuse(HTTPStatus.FORBIDDEN, "open the address that `lexalign record` printed")
        return None

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._reply(status, {"error": message})

    def _reply(self, status: HTTPStatus, body: bytes | dict, kind: str = "application/json") -> None:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: Any) -> None:
        """The lines would show the secret."""

"""A stand-in on loopback for Pyroscope's POST /ingest, with the checks and default limits of its source."""
import gzip
import json
import re
import ssl
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

MOST_ROWS, MOST_BYTES, BURST_BYTES, MOST_LABELS, LONGEST_VALUE = 16000, 4 << 20, 2 << 20, 30, 2048
OLDEST_SECONDS, NEWEST_SECONDS = 3600, 600


class Refusal(Exception):
    """Its arguments are a status, a message, and perhaps headers."""


def fields(message):
    """A protocol buffer's values, by field number."""
    found, at = defaultdict(list), 0

    def varint():
        nonlocal at
        value, start = 0, at
        while at == start or message[at - 1] & 0x80:
            value |= (message[at] & 0x7f) << 7 * (at - start)
            at += 1
        return value

    while at < len(message):
        tag, value = varint(), varint()
        if tag & 7 == 2:
            value, at = message[at:at + value], at + value
        found[tag >> 3].append(value)
    return found


def parse_name(name):
    match = re.fullmatch(r"([\w./-]+)(?:\{((?:[\w.]+=[^,}]*,?)*)\})?", name, re.ASCII)
    if not match:
        raise Refusal(400, "name: invalid service name or label name")
    return match[1], dict(pair.split("=", 1) for pair in (match[2] or "").split(",") if pair)


def require(condition, fault):
    if not condition:
        raise Refusal(422, f"pushing IngestInput-pprof failed invalid_argument: {fault}")


@dataclass
class Push:
    service: str
    labels: dict
    query: dict
    headers: dict
    body: bytes
    start: float
    types: list
    sample_labels: set


def ingest(path, headers, body):
    url = urlsplit(path)
    if url.path != "/ingest":
        raise Refusal(404, "not found")
    query = {key: value for key, [value] in parse_qs(url.query).items()}
    service, labels = parse_name(query.get("name", ""))
    require(query.get("format") == "pprof" and "multipart" not in headers["Content-Type"], "not raw pprof")
    plain = gzip.decompress(body)
    if len(plain) > BURST_BYTES:
        raise Refusal(429, "push rate limit exceeded")
    profile = fields(plain)
    strings = [text.decode() for text in profile[6]]
    start = profile[9][0] / 1e9
    types = [strings[fields(each)[1][0]] for each in profile[1]]
    require(len(plain) <= MOST_BYTES and len(profile[2]) <= MOST_ROWS, "the profile is too large")
    require(-NEWEST_SECONDS < time.time() - start < OLDEST_SECONDS, "outside of the ingestion window")
    require(types and not any("-" in name for name in types), "bad sample type")
    require(all(fields(row)[1] for row in profile[4] + profile[5]), "an id is 0")
    pairs = (fields(label) for row in profile[2] for label in fields(row)[3])
    sample_labels = {strings[pair[1][0]] for pair in pairs if any(pair[2])}
    require(4 + len(labels) + len(sample_labels) <= MOST_LABELS, "too many labels")
    require(all(len(value) <= LONGEST_VALUE for value in labels.values()), "a label's value is too long")
    return Push(service, labels, query, dict(headers), body, start, types, sample_labels)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.tries.append(time.time())
        try:
            self.server.before(self)
            self.server.pushes.append(ingest(self.path, self.headers, body))
            self.reply(200)
        except Refusal as refusal:
            self.reply(*refusal.args)

    def reply(self, status, message=None, headers=None):
        body = json.dumps({"code": "unknown", "message": message}).encode() + b"\n" if message else b""
        self.send_response(status)
        for header in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class StandIn(ThreadingHTTPServer):
    """Holds its port from the start, and refuses connections until `start`. `before` sees each request first."""

    def __init__(self, certificate=None, key=None):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.pushes, self.tries, self.before, self.started = [], [], lambda request: None, False
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def start(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        self.started = True
        return self

    def stop(self):
        if self.started:
            self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is no news. Any other fault shows as a missing push."""

#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A stand-in for an OTLP receiver and for Pyroscope, on the loopback address.

It keeps these files in FOLDER:

  port      where it listens, once it does
  requests  a line for each: time, answer, bytes, bytes unpacked, path and Authorization
  samples   a line for each that it took: type, labels, stack from the root, and values
  answer    if the test makes it, the answer to all requests that have none on the command line

An ANSWER is a status, perhaps with ":SECONDS" for Retry-After, or one of these:

  ok        take the samples, if they are within the protocol's rules and limits
  unread    say so without looking
  partial   take them, and say that one profile was rejected
  lost      take them, and hang up
  hang      say nothing until the sender hangs up
  echo      refuse them, and quote the credentials
  limited   the 422 with which an older Pyroscope limits the rate
  page      200, with a web page
"""
import argparse
import collections
import gzip
import http.server
import json
import os
import re
import ssl
import threading
import time
import urllib.parse

# Pyroscope's defaults, from its pkg/validation/limits.go.
MAX_PROFILE_BYTES = 4 << 20
BURST_BYTES = 2 << 20
MAX_SAMPLES = 16000
MAX_DEPTH = 1000
MAX_SAMPLE_LABELS = 100
MAX_SERIES_LABELS = 30
MAX_KEY_BYTES = 1024
MAX_VALUE_BYTES = 2048
OLDEST, NEWEST = 3600, 600
# The Collector's, from its config/confighttp.
MAX_OTLP_BYTES = 20 << 20


class Refusal(Exception):
    pass


def require(condition, status, reason):
    if not condition:
        raise Refusal(status, reason)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


class Message:
    """A protocol buffer, read by field numbers so as to share nothing with the sender."""

    def __init__(self, data):
        self.all = collections.defaultdict(list)
        at = 0
        while at < len(data):
            key, at = varint(data, at)
            value, at = (int.from_bytes(data[at:at + 8], "little"), at + 8) \
                if key & 7 == 1 else varint(data, at)
            if key & 7 == 2:
                value, at = data[at:at + value], at + value
            self.all[key >> 3].append(value)

    def number(self, field):
        return (self.all[field] or [0])[-1]

    def numbers(self, field):
        data, at, values = b"".join(self.all[field]), 0, []
        while at < len(data):
            value, at = varint(data, at)
            values.append(value)
        return values

    def texts(self, field):
        return [text.decode() for text in self.all[field]]

    def children(self, field):
        return [Message(data) for data in self.all[field]]

    def child(self, field):
        return Message(b"".join(self.all[field]))


def read_pprof(data):
    """Yields the types, labels, stack and values of each sample."""
    profile = Message(data)
    strings = profile.texts(6)
    names = {each.number(1): strings[each.number(2)] for each in profile.children(5)}
    frames = {each.number(1): [names[line.number(1)] for line in each.children(4)]
              for each in profile.children(4)}
    require(strings[0] == "" and 0 not in names and 0 not in frames, 422, "an id is 0")
    types = [f"{strings[each.number(1)]}/{strings[each.number(2)]}"
             for each in profile.children(1)]
    for sample in profile.children(2):
        labels = [(strings[each.number(1)], strings[each.number(2)] or each.number(3))
                  for each in sample.children(3)]
        stack = [name for at in sample.numbers(1)[-MAX_DEPTH:] for name in frames[at]]
        require(len(sample.numbers(2)) == len(types), 422, "values and types differ in number")
        yield " ".join(types), labels, stack, sample.numbers(2)


def parse_name(name):
    found = re.fullmatch(r"([A-Za-z0-9_./-]+)(?:\{((?:[\w.]+=[^,}]*,?)*)\})?", name, re.ASCII)
    require(found, 400, "name: invalid service or label name")
    pairs = [pair.split("=", 1) for pair in (found[2] or "").split(",") if pair]
    return [("service_name", found[1])] + [(key, value.strip()) for key, value in pairs]


def check_series(labels):
    # The server adds __name__, __delta__ and pyroscope_spy.
    require(len(labels) + 3 <= MAX_SERIES_LABELS, 422, "too many label names")
    require(len(dict(labels)) == len(labels), 422, "duplicate label name")
    for key, value in labels:
        require(re.fullmatch(r"(?!__)[A-Za-z_][A-Za-z0-9_]*", key), 422, "invalid label name")
        require(len(key) <= MAX_KEY_BYTES, 422, "label name too long")
        require(len(str(value).encode()) <= MAX_VALUE_BYTES, 422, "label value too long")


def read_pyroscope(query, data):
    shared = parse_name(query["name"])
    require(query["format"] == "pprof" and int(query["from"]) < int(query["until"]), 400, "query")
    require(len(data) <= MAX_PROFILE_BYTES, 422, "the profile exceeds the size limit")
    require(len(data) <= BURST_BYTES, 429, "push rate limit exceeded")
    age = time.time() - Message(data).number(9) / 1e9
    require(-NEWEST < age < OLDEST, 422, "the profile is outside of ingestion window")
    for number, (types, labels, stack, values) in enumerate(read_pprof(data)):
        require(number < MAX_SAMPLES, 422, "the profile exceeds the samples count limit")
        require(len(labels) <= MAX_SAMPLE_LABELS, 422, "too many sample labels")
        require("-" not in types, 422, "sample type contains -")
        check_series(shared + labels)
        yield types, shared + labels, stack, values


def otlp_value(value):
    return value.texts(1)[0] if value.all[1] else value.number(3)


def read_otlp(data):
    require(len(data) <= MAX_OTLP_BYTES, 400, "request body too large")
    request = Message(data)
    lists = request.child(2)
    require(all(lists.all[field][0] == b"" for field in (1, 2, 3, 5, 6, 7)) and lists.all[4], 400,
            "entry 0 of a table is not empty")
    strings = lists.texts(5)
    attributes = [(strings[each.number(1)], otlp_value(each.child(2)))
                  for each in lists.children(6)]
    for mapping in lists.children(1)[1:]:
        require(any(attributes[at][0].startswith("process.executable.build_id.")
                    for at in mapping.numbers(5)), 400, "a mapping has no build id")
    names = [strings[each.number(1)] for each in lists.children(3)]
    frames = [[names[line.number(1)] for line in each.children(3)] for each in lists.children(2)]
    stacks = lists.children(7)
    for process in request.children(1):
        shared = [(each.texts(1)[0], otlp_value(each.child(2)))
                  for each in process.child(1).children(1)]
        require(len(dict(shared)) == len(shared), 400, "a resource has a key twice")
        for profile in process.child(2).children(2):
            kind = "/".join(strings[profile.child(1).number(field)] for field in (1, 2))
            if profile.all[5]:
                kind += f" per {profile.number(6)} {strings[profile.child(5).number(1)]}"
            for sample in profile.children(2):
                labels = shared + [attributes[at] for at in sample.numbers(2)]
                stack = [name for at in stacks[sample.number(1)].numbers(1) for name in frames[at]]
                yield kind, labels, stack, sample.numbers(4)


def sample_line(types, labels, stack, values):
    labels = " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}"
                      for key, value in sorted(labels))
    return "\t".join([types, labels, ";".join(reversed(stack)), *map(str, values)]) + "\n"


def append(name, text):
    with open(os.path.join(options.folder, name), "a", encoding="utf-8") as file:
        file.write(text)


def next_answer():
    if options.answers:
        return options.answers.pop(0)
    try:
        with open(os.path.join(options.folder, "answer")) as file:
            return file.read().strip() or "ok"
    except FileNotFoundError:
        return "ok"


def text_field(number, text):
    return bytes([number << 3 | 2, len(text)]) + text


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", kind="application/x-protobuf", **headers):
        self.send_response(status)
        headers.update(Content_Type=kind, Content_Length=len(body))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def refuse(self, status, reason, **headers):
        if "/ingest" in self.path:
            body = json.dumps({"code": "unknown", "message": reason}) + "\n"
            self.reply(status, body.encode(), "application/json", **headers)
        else:
            self.reply(status, text_field(2, reason.encode()), **headers)

    def take(self, data):
        url = urllib.parse.urlsplit(self.path)
        require(len(data) <= options.max_bytes, 413, "request body too large")
        if url.path == options.prefix + "/ingest":
            require(not self.headers["Content-Encoding"], 400, "pprof has its own compression")
            samples = read_pyroscope(dict(urllib.parse.parse_qsl(url.query)), data)
        else:
            require(url.path == options.prefix + "/v1development/profiles", 404, "no such page")
            require(self.headers["Content-Type"] == "application/x-protobuf", 415, "media type")
            require(self.headers["Content-Encoding"] == "gzip", 400, "not a protocol buffer")
            samples = read_otlp(data)
        append("samples", "".join(sample_line(*sample) for sample in samples))

    def act(self, answer, data):
        status, _, pause = answer.partition(":")
        if answer in ("ok", "partial", "lost"):
            self.take(data)
        if answer in ("ok", "unread"):
            self.reply(200)
        elif answer == "partial":
            self.reply(200, text_field(1, b"\x08\x01" + text_field(2, b"over quota")))
        elif answer in ("lost", "hang"):
            self.rfile.read(answer == "hang")
            self.close_connection = True
        elif answer == "echo":
            self.refuse(401, f"{self.headers['Authorization']} is unknown\n\033[2J")
        elif answer == "limited":
            self.refuse(422, "pushing failed resource_exhausted: push rate limit exceeded")
        elif answer == "page":
            self.reply(200, b"<html>Please log in</html>", "text/html")
        else:
            self.refuse(int(status), "as planned", Location="/elsewhere",
                        **({"Retry_After": pause} if pause else {}))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        data = gzip.decompress(body)
        with lock:
            answer = next_answer()
            facts = [f"{time.monotonic():.3f}", answer, len(body), len(data), self.path,
                     self.headers["Authorization"] or "", self.headers["X-Scope-OrgID"] or ""]
            append("requests", "\t".join(map(str, facts)) + "\n")
        try:
            self.act(answer, data)
        except Refusal as refusal:
            self.refuse(*refusal.args)


def serve():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
    if options.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    os.makedirs(options.folder, exist_ok=True)
    append("requests", "")
    append("samples", "")
    append("port.new", f"{server.server_port}\n")
    os.rename(os.path.join(options.folder, "port.new"), os.path.join(options.folder, "port"))
    server.serve_forever()


parser = argparse.ArgumentParser(description=__doc__,
                                 formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--print", action="store_true", help="FOLDER is a pprof file: only list it")
parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
parser.add_argument("--tls", metavar="FILE", help="a key and its certificate")
parser.add_argument("--prefix", default="", help="of the paths")
parser.add_argument("--max-bytes", type=int, default=1 << 30, help="answer 413 to more")
parser.add_argument("folder", metavar="FOLDER")
parser.add_argument("answers", metavar="ANSWER", nargs="*", help="to the first requests")
options = parser.parse_intermixed_args()
lock = threading.Lock()
if options.print:
    with gzip.open(options.folder) as pprof:
        print("".join(sample_line(*sample) for sample in read_pprof(pprof.read())), end="")
else:
    serve()

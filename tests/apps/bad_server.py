"""An HTTP server for what nginx will not do. usage: bad_server.py PORT FOLDER LOG

A path is /MANNER/FILE, where FILE is in FOLDER:

    cut       half of the file, though all was announced
    endless   the file, and then zeros without end
    noise     zeros without end
    stall     half of the file, and then nothing
    trickle   a byte at a time
    race      knows If-None-Match and If-Match; before the first PUT, FILE.rival becomes FILE
    plain     answers a PUT that has a condition with 501
    echo      answers 403, with the request's headers as its body
    signed    answers 403 as S3 does, unless the request is signed with the secret key "secret"
    busy-N    answers the first N requests of each method for each path with 503 SlowDown
    later-N   answers the first of those with 429, and asks for a wait of N seconds
"""

import collections
import hashlib
import hmac
import http.server
import pathlib
import re
import sys
import time

port, folder, log = int(sys.argv[1]), pathlib.Path(sys.argv[2]), sys.argv[3]
seen = collections.Counter()


def tag(file):
    return '"%s"' % hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else None


class Handler(http.server.BaseHTTPRequestHandler):
    def log_request(self, code="-", size="-"):
        with open(log, "a") as out:
            print(self.command, int(code), self.path, file=out)

    def answer(self, status, length=0, etag=None):
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", length)
        if etag:
            self.send_header("ETag", etag)
        self.end_headers()

    def parts(self):
        _, manner, name = self.path.split("/", 2)
        return manner, folder / name

    def is_signed(self, body):
        found = re.fullmatch(
            r"AWS4-HMAC-SHA256 Credential=id/(.*), ?SignedHeaders=(.*), ?Signature=(.*)",
            self.headers["Authorization"] or "",
        )
        if not found:
            return False
        scope, names, signature = found.groups()
        needed = {"host"} | {name.lower() for name in self.headers if name.lower().startswith("x-amz-")}
        content = hashlib.sha256(body).hexdigest()
        if needed - set(names.split(";")) or self.headers["x-amz-content-sha256"] != content:
            return False
        headers = "".join("%s:%s\n" % (name, ",".join(self.headers.get_all(name, []))) for name in names.split(";"))
        request = "\n".join([self.command, self.path, "", headers, names, content])
        text = ["AWS4-HMAC-SHA256", self.headers["x-amz-date"], scope, hashlib.sha256(request.encode()).hexdigest()]
        key = b"AWS4secret"
        for step in scope.split("/") + ["\n".join(text)]:
            key = hmac.digest(key, step.encode(), "sha256")
        return key.hex() == signature

    def complain(self, status, code, wait=None):
        body = b"<Error><Code>%s</Code></Error>" % code
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        if wait:
            self.send_header("Retry-After", wait)
        self.end_headers()
        self.wfile.write(body)

    def turned_away(self, manner, body):
        kind, _, number = manner.partition("-")
        seen[self.command, self.path] += 1
        count = seen[self.command, self.path]
        if kind == "signed" and not self.is_signed(body):
            self.complain(403, b"SignatureDoesNotMatch")
        elif kind == "busy" and count <= int(number):
            self.complain(503, b"SlowDown")
        elif kind == "later" and count == 1:
            self.complain(429, b"SlowDown", number)
        else:
            return False
        return True

    def do_GET(self):
        manner, file = self.parts()
        if self.turned_away(manner, b""):
            return
        if manner == "echo":
            body = str(self.headers).encode()
            self.answer(403, len(body))
            return self.wfile.write(body)
        if not file.exists():
            return self.answer(404)
        body = file.read_bytes()
        self.answer(200, None if manner in ("endless", "noise") else len(body), tag(file))
        if manner in ("cut", "stall"):
            self.wfile.write(body[: len(body) // 2])
            time.sleep(3600 if manner == "stall" else 0)
        elif manner == "trickle":
            for byte in body:
                self.wfile.write(bytes([byte]))
                time.sleep(0.05)
        elif manner != "noise":
            self.wfile.write(body)
        while manner in ("endless", "noise"):
            self.wfile.write(bytes(4096))
            time.sleep(0.01)

    def do_PUT(self):
        manner, file = self.parts()
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.turned_away(manner, body):
            return
        absent, same = self.headers["If-None-Match"], self.headers["If-Match"]
        if manner == "plain" and (absent or same):
            return self.answer(501)
        if file.with_suffix(".rival").exists():
            file.with_suffix(".rival").rename(file)
        if (absent and file.exists()) or (same and same != tag(file)):
            return self.answer(412)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(body)
        self.answer(201)


http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()

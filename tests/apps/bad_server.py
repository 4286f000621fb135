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
"""

import hashlib
import http.server
import pathlib
import sys
import time

port, folder, log = int(sys.argv[1]), pathlib.Path(sys.argv[2]), sys.argv[3]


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

    def do_GET(self):
        manner, file = self.parts()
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

"""Serves the folders within a folder as the Hub serves repositories, with a delay before each reply."""

import functools
import hashlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

COMMIT = "1" * 40
DELAY_SECONDS = 0.05
LARGEST_HASHED = 100_000_000


@functools.cache
def hash_of(path):
    """Only a file that is fetched whole is verified, and hashing the sparse shards would take minutes."""
    is_small = path.stat().st_size < LARGEST_HASHED
    return hashlib.sha256(path.read_bytes() if is_small else str(path).encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        time.sleep(DELAY_SECONDS)
        path, top = urlsplit(self.path).path, self.server.folder
        if listed := re.fullmatch(r"/api/models/bench/([^/]+)/tree/\w+", path):
            files = sorted((top / listed[1]).iterdir())
            items = [
                {
                    "type": "file",
                    "path": each.name,
                    "size": each.stat().st_size,
                    "lfs": {"oid": hash_of(each)},
                }
                for each in files
            ]
            self.reply(200, {}, json.dumps(items).encode())
        elif resolved := re.fullmatch(r"/bench/([^/]+)/resolve/\w+/(.+)", path):
            self.resolve(f"{resolved[1]}/{resolved[2]}")
        elif path.startswith("/storage/") and (stored := top / path.removeprefix("/storage/")).exists():
            self.send_part(stored)
        else:
            self.reply(404, {}, b"")

    do_HEAD = do_GET

    def resolve(self, name):
        file = self.server.folder / name
        if not file.exists():
            self.reply(404, {"X-Error-Code": "EntryNotFound"})
            return
        location = f"http://127.0.0.1:{self.server.storage.server_port}/storage/{name}"
        size = file.stat().st_size
        self.reply(302, {"Location": location, "X-Linked-Etag": hash_of(file), "X-Linked-Size": size})

    def send_part(self, path):
        size = path.stat().st_size
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        first, last = (int(wanted[1]), min(int(wanted[2]), size - 1)) if wanted else (0, size - 1)
        with path.open("rb") as file:
            file.seek(first)
            body = file.read(last + 1 - first)
        self.server.bytes_sent += len(body)
        self.reply(206 if wanted else 200, {"Content-Range": f"bytes {first}-{last}/{size}"}, body)

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {**headers, "X-Repo-Commit": COMMIT, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, folder, storage=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.storage, self.bytes_sent = folder, storage, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

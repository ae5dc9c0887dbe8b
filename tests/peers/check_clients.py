"""The examples in docs/clients.md, run as they stand: straight, behind a busy proxy, and with a mistake."""

import http.client
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "clients.md"
# By section: the file that holds the example, and the command that runs it.
CLIENTS = {
    "curl": ("example.sh", ["sh", "-e"]),
    "Python with NumPy": ("example.py", [sys.executable]),
    "Python with tritonclient": ("example.py", [sys.executable]),
    "Node": ("example.mjs", ["node"]),
    "Go": ("example.go", ["go", "run"]),
}
# Longer than any example waits when it finds no Retry-After.
LONG_WAIT = 2
TRIES = 5


def example(section):
    """The section's code, and the output that its closing comment promises."""
    found = re.search(rf"^## {section}\n.*?^```\w+\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    return found[1], found[1].splitlines()[-1].split(" ", 1)[1]


def run(section, code, port):
    name, command = CLIENTS[section]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(code.replace("localhost:8000", f"127.0.0.1:{port}"))
        environment = os.environ | {"no_proxy": "*", "NO_PROXY": "*", "CGO_ENABLED": "0"}
        return subprocess.run(
            [*command, name], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
        )


class BusyHandler(BaseHTTPRequestHandler):
    """Refuses the first calls of dilate, and passes all else to the daemon."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if "dilate" in self.path:
            proxy.arrivals.append(time.monotonic())
            if len(proxy.arrivals) <= proxy.refusals:
                error = b'{"error":"busy","code":"overloaded"}\n'
                self.answer(503, {"Retry-After": proxy.wait, "Content-Length": len(error)}, error)
                return
        upstream = http.client.HTTPConnection("127.0.0.1", proxy.daemon_port, timeout=60)
        upstream.request("POST", self.path, body, dict(self.headers))
        reply = upstream.getresponse()
        self.answer(reply.status, reply.headers, reply.read())
        upstream.close()

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def busy_proxy(daemon, refusals, wait):
    with ThreadingHTTPServer(("127.0.0.1", 0), BusyHandler) as proxy:
        proxy.daemon_port, proxy.refusals, proxy.wait, proxy.arrivals = daemon.port, refusals, wait, []
        threading.Thread(target=proxy.serve_forever, args=(0.02,)).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def assert_prints_its_output(section, port):
    code, output = example(section)
    done = run(section, code, port)
    assert (done.returncode, done.stdout) == (0, output + "\n"), done


def works(daemon, section):
    assert_prints_its_output(section, daemon.port)


def waits_and_retries(daemon, section):
    with busy_proxy(daemon, refusals=1, wait=LONG_WAIT) as proxy:
        assert_prints_its_output(section, proxy.server_port)
    first, second = proxy.arrivals
    assert second - first > LONG_WAIT - 0.1, f"it waited only {second - first:.2f} s"


def gives_up(daemon, section):
    # curl takes a Retry-After of 0 for none, and then doubles a wait of its own.
    with busy_proxy(daemon, refusals=TRIES + 1, wait=int(section == "curl")) as proxy:
        done = run(section, example(section)[0], proxy.server_port)
    assert done.returncode != 0 and len(proxy.arrivals) == TRIES, (done, proxy.arrivals)


def stops_at_an_error(daemon, section):
    with busy_proxy(daemon, refusals=0, wait=0) as proxy:
        done = run(section, example(section)[0].replace("dilate", "dilatee"), proxy.server_port)
    assert done.returncode != 0 and len(proxy.arrivals) == 1, (done, proxy.arrivals)
    assert ("404" if section == "curl" else "did you mean dilate?") in done.stderr, done


def checks(daemon):
    # The kernels have no part in a retry, so one simd mode is enough for those.
    cases = [works] if "off" in daemon.command else [works, waits_and_retries, gives_up, stops_at_an_error]
    for section in CLIENTS:
        for case in cases:
            yield f"{section} {case.__name__}", partial(case, daemon, section)

"""Requests whose replies are known to the byte, sent one by one or as a steady load."""

import http.client
import json
import random
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from soak.crowd import Crowd, Tally

from deploy.cluster import PATIENCE_SECONDS, wait_until

OK = "ok"
WRONG = "wrong reply"
CUT_SHORT = "reply cut short"
CLOSED = "connection closed"
UNAVAILABLE = "503 unavailable"

# In bytes. HAProxy's buffer holds the first two.
SIZES = {"tiny": 100, "small": 100_000, "large": 4_000_000}
CLIENTS_OF_EACH_SIZE = 2
PAUSE_SECONDS = {"tiny": 0.02, "small": 0.04, "large": 0.15}


@dataclass(frozen=True)
class Dilation:
    """A call of `dilate` on random bytes, so that one request's reply cannot pass for another's."""

    body: bytes
    stride: int

    @classmethod
    def of(cls, size: int, stride: int = 2) -> Self:
        return cls(random.randbytes(size), stride)

    def result(self) -> bytearray:
        result = bytearray((len(self.body) - 1) * self.stride + 1)
        result[:: self.stride] = self.body
        return result


class Caller:
    """A kept-alive connection that never repeats a request."""

    def __init__(self, host: str, port: int) -> None:
        self._connection = http.client.HTTPConnection(host, port, timeout=PATIENCE_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def call(self, dilation: Dilation) -> str:
        self.begin(dilation)
        return self.finish()

    def begin(self, dilation: Dilation, held_back: int = 0) -> None:
        """Sends all but the last `held_back` bytes."""
        size = len(dilation.body)
        self._dilation, self._rest = dilation, dilation.body[size - held_back :]
        self._response: http.client.HTTPResponse | None = None
        headers = {"Tensor-Dtype": "uint8", "Tensor-Shape": str(size), "Content-Length": str(size)}
        target = f"/v1/ops/dilate?strides={dilation.stride}"
        # An early error ends the upload, and may still be there to read.
        with suppress(BrokenPipeError, ConnectionResetError):
            self._connection.request("POST", target, dilation.body[: size - held_back], headers)

    def await_head(self) -> http.client.HTTPResponse:
        if not self._response:
            with suppress(BrokenPipeError, ConnectionResetError):
                self._connection.send(self._rest)
            self._response = self._connection.getresponse()
        return self._response

    def finish(self) -> str:
        try:
            outcome = self._outcome_of(self.await_head())
        except (ConnectionError, http.client.IncompleteRead):
            outcome = CUT_SHORT if self._response else CLOSED
        except (OSError, http.client.HTTPException, ValueError) as error:
            outcome = repr(error)
        if outcome != OK:
            self.close()
        return outcome

    def _outcome_of(self, response: http.client.HTTPResponse) -> str:
        body = response.read()
        if response.status == http.HTTPStatus.OK:
            return OK if body == self._dilation.result() else WRONG
        has_advice = response.headers.get("Retry-After", "").isdigit()
        return f"{response.status} {json.loads(body)['code']}{'' if has_advice else ' with no Retry-After'}"


class Load(Crowd):
    """A few clients of each size, for the length of a `with` block."""

    def __init__(self, host: str, port: int) -> None:
        sizes = list(SIZES) * CLIENTS_OF_EACH_SIZE
        self.client_count = len(sizes)
        super().__init__(partial(self._run, Caller(host, port), size) for size in sizes)

    def await_replies(self, count: int = 10) -> None:
        before = self.tally()
        wait_until(
            f"{count} more requests of each size have succeeded",
            lambda: all((self.tally() - before)[size, OK] >= count for size in SIZES),
        )

    def _run(self, caller: Caller, size: str) -> None:
        with closing(caller):
            while not self._stop.wait(PAUSE_SECONDS[size]):
                try:
                    outcome = caller.call(Dilation.of(SIZES[size]))
                except OSError as error:
                    caller.close()
                    outcome = repr(error)
                self._count(size, outcome)


def failures_in(tally: Tally) -> Tally:
    return Counter({key: count for key, count in tally.items() if key[1] != OK})


def tally_text(tally: Tally) -> str:
    return ", ".join(f"{size} {outcome}: {count}" for (size, outcome), count in sorted(tally.items()))

"""What the daemon holds, by the kernel's account and by its own."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from daemon import Daemon

from soak.client import Client


@dataclass(frozen=True)
class Usage:
    resident_mebibytes: float
    peak_mebibytes: float
    descriptors: int


def usage_of(daemon: Daemon) -> Usage:
    if daemon.process.poll() is not None:
        raise RuntimeError("the daemon is gone")
    folder = Path(f"/proc/{daemon.process.pid}")
    kibibytes = dict(re.findall(r"(Vm\w+):\s*(\d+)", (folder / "status").read_text()))
    return Usage(
        int(kibibytes["VmRSS"]) / 1024, int(kibibytes["VmHWM"]) / 1024, len(os.listdir(folder / "fd"))
    )


def metrics_of(daemon: Daemon) -> dict[str, float]:
    with Client(daemon) as client:
        text = client.get("/metrics").checked().body.decode()
    return {name: float(value) for name, value in re.findall(r"^tensord_(\S+) (\S+)$", text, re.MULTILINE)}

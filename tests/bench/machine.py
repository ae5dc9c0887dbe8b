"""The hardware and the software that a run's figures belong to."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import torch

DARKNET_LIBRARY = Path("/usr/lib/darknet/libdarknet.so")
CPUS = len(os.sched_getaffinity(0))


def proc_field(path: str, name: str) -> str:
    """The value of a `name: value` line of a file under /proc, or "" without one."""
    found = re.search(rf"^{name}\s*:\s*(.*)$", Path(path).read_text(), re.MULTILINE)
    return found[1] if found else ""


def resident_mebibytes(pid: int) -> float:
    return int(proc_field(f"/proc/{pid}/status", "VmRSS").split()[0]) / 1024


def hardware() -> str:
    model = proc_field("/proc/cpuinfo", "model name") or "unnamed CPU"
    simd = [flag for flag in ("avx2", "avx512f") if flag in proc_field("/proc/cpuinfo", "flags").split()]
    memory = int(proc_field("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    return f"{model} ({', '.join([platform.machine(), *simd])}), {CPUS} CPUs, {memory:.0f} GiB"


def peer_versions() -> str:
    return (
        f"NumPy {np.__version__}, PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}, "
        f"Darknet {darknet_version()}, Python {platform.python_version()}"
    )


def darknet_version() -> str:
    if not DARKNET_LIBRARY.exists():
        return f"skipped (no {DARKNET_LIBRARY})"
    query = ["dpkg-query", "--show", "--showformat=${Version}", "darknet"]
    version = (
        shutil.which(query[0]) and subprocess.run(query, capture_output=True, text=True, check=False).stdout
    )
    return version or "of unknown version"

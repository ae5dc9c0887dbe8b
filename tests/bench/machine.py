"""The hardware and the software that a run's figures belong to."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import scipy
import torch
from peers import darknet

CPUS = len(os.sched_getaffinity(0))


def proc_field(path: str, name: str) -> str:
    """The value of a `name: value` line of a file under /proc, or "" without one."""
    found = re.search(rf"^{name}\s*:\s*(.*)$", Path(path).read_text(), re.MULTILINE)
    return found[1] if found else ""


def proc_mebibytes(path: str, name: str) -> float:
    return int(proc_field(path, name).split()[0]) / 1024


def resident_mebibytes(pid: int) -> float:
    return proc_mebibytes(f"/proc/{pid}/status", "VmRSS")


def peak_mebibytes(pid: int) -> float:
    return proc_mebibytes(f"/proc/{pid}/status", "VmHWM")


def cpu_seconds(pid: int) -> float:
    """User and system time, of all the process's threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def available_gibibytes() -> float:
    """The machine's free memory, or a container's limit where that is less."""
    files = map(Path, ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"))
    texts = [file.read_text().strip() for file in files if file.exists()]
    limits = [int(text) / 2**30 for text in texts if text.isdigit()]
    return min([proc_mebibytes("/proc/meminfo", "MemAvailable") / 1024, *limits])


def hardware() -> str:
    model = proc_field("/proc/cpuinfo", "model name") or "unnamed CPU"
    simd = [flag for flag in ("avx2", "avx512f") if flag in proc_field("/proc/cpuinfo", "flags").split()]
    memory = proc_mebibytes("/proc/meminfo", "MemTotal") / 1024
    return f"{model} ({', '.join([platform.machine(), *simd])}), {CPUS} CPUs, {memory:.0f} GiB"


def peer_versions() -> str:
    return (
        f"NumPy {np.__version__}, SciPy {scipy.__version__}, PyTorch {torch.__version__}, "
        f"ONNX Runtime {onnxruntime.__version__}, Darknet {darknet_version()}, "
        f"Python {platform.python_version()}"
    )


def darknet_version() -> str:
    if not darknet.LIBRARY.exists():
        return f"skipped (no {darknet.LIBRARY})"
    query = ["dpkg-query", "--show", "--showformat=${Version}", "darknet"]
    version = (
        shutil.which(query[0]) and subprocess.run(query, capture_output=True, text=True, check=False).stdout
    )
    return version or "of unknown version"

"""Runs the peer checks against the real daemon, in both simd modes: run.py PROGRAM [WORD...]

A topic is a file check_TOPIC.py. Its function `checks(daemon)` yields a name and a function for each case,
and a case fails by raising. Words keep only the topics whose name holds one of them.
"""

import importlib
import sys
import traceback
from collections import Counter
from pathlib import Path

from cases import SkipError
from daemon import SHIPPED_PIPELINES, Daemon

FAILURES_SHOWN = 5


def run_topic(topic: str, daemon: Daemon) -> Counter[str]:
    tally: Counter[str] = Counter()
    try:
        for name, check in importlib.import_module(f"check_{topic}").checks(daemon):
            try:
                check()
                tally["passed"] += 1
            except Exception:
                tally["failed"] += 1
                if tally["failed"] <= FAILURES_SHOWN:
                    print(f"FAILED {topic}: {name}\n{traceback.format_exc(limit=-1)}")
    except SkipError as reason:
        print(f"SKIPPED {topic}: {reason}")
    return tally


def main(program: str, *words: str) -> int:
    topics = [path.stem.removeprefix("check_") for path in sorted(Path(__file__).parent.glob("check_*.py"))]
    topics = [topic for topic in topics if not words or any(word in topic for word in words)]
    total: Counter[str] = Counter()
    for simd in ("auto", "off"):
        with Daemon(program, "--simd", simd, "--pipelines", str(SHIPPED_PIPELINES)) as daemon:
            for topic in topics:
                tally = run_topic(topic, daemon)
                print(f"{topic}, simd {simd}: {tally['passed']} of {tally.total()}", flush=True)
                total += tally
    print(f"{total['passed']} passed, {total['failed']} failed")
    return 0 if total["passed"] and not total["failed"] else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)

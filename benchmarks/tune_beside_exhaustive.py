#!/usr/bin/env python3
"""Times `tune` beside `tune --exhaustive`, and says how far its picks are from the best.

Usage: tune_beside_exhaustive.py BENCHCTL [OPTION OF TUNE...]
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from typing import Any


def tune(*options: str) -> tuple[list[dict[str, Any]], float, float]:
    """The contests, the seconds in all, and the seconds without the rounds after the sweep."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.argv[1], "tune", "--format=json", "--db=db", *sys.argv[2:], *options]
        start = time.monotonic()
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
        seconds = time.monotonic() - start
        query = "SELECT total(duration) / 1e6 FROM record WHERE label NOT LIKE '% sweep'"
        (rounds,) = sqlite3.connect(f"{folder}/db").execute(query).fetchone()
    return json.loads(done.stdout)["tuned"], seconds, seconds - rounds


def main() -> None:
    picks, seconds, sweep = tune()
    print(f"tune: {seconds:.1f} s, of which the sweep took {sweep:.1f} s", flush=True)
    references, whole, one_pass = tune("--exhaustive")
    print(f"exhaustive: {whole:.1f} s, of which the sweep took {one_pass:.1f} s")
    print(f"tune takes {seconds / whole:.0%} of it, and {seconds / one_pass:.0%} of its sweep")
    print("Each pick, the exhaustive sweep's best, and the pick's time above it in that sweep:")
    for contest, reference in zip(picks, references):
        times = {each["benchmark"]: each["sweep"] for each in reference["configurations"]}
        pick, best = contest["winner"]["benchmark"], min(times, key=times.__getitem__)
        print(f"{pick:45}{best:45}{times[pick] / times[best] - 1:+.2%}")


if __name__ == "__main__":
    main()

#!/usr/bin/python3
"""Criterion's command line and folder of results, for tests that have no Rust compiler."""

import json
import os
import pathlib
import re
import sys

words = sys.argv[1:]
patterns = [word for word in words if not word.startswith("-")]
assert words.count("--bench") == 1 and len(patterns) <= 1, words
for index, name in enumerate(["pack/u8", "pack/u16", "unpack/u8"], 1):
    if patterns and not re.search(patterns[0], name):
        continue
    if "--list" in words:
        print(f"{name}: benchmark")
        continue
    folder = pathlib.Path(os.environ.get("CRITERION_HOME", "target/criterion"), name, "new")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "benchmark.json").write_text(json.dumps({"full_id": name}))
    (folder / "sample.json").write_text(json.dumps({"iters": [10], "times": [index * 1e4]}))

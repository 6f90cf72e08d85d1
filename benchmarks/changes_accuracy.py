#!/usr/bin/python3
"""Plants five-sigma steps in seeded series, and scores and times `benchctl changes` on them."""

import argparse
import json
import math
import pathlib
import random
import statistics
import subprocess
import tempfile
import time
from typing import Callable, Iterator

SERIES, POINTS = 100, 1000
ROOT = pathlib.Path(__file__).resolve().parent.parent

Noise = Callable[[random.Random], Iterator[float]]


def student(generator: random.Random) -> Iterator[float]:
    """Student's t with three degrees of freedom."""
    while True:
        yield generator.gauss(0, 1) / math.sqrt(generator.gammavariate(1.5, 2) / 3)


def spikes(generator: random.Random) -> Iterator[float]:
    """As on real runners, 4.6% of points are over five sigma slow, and a quarter of those recur."""
    spiking = False
    while True:
        spiking = generator.random() < (0.25 if spiking else 0.036)
        yield generator.gauss(0, 1) + (min(5 * generator.paretovariate(1.5), 100) if spiking else 0)


def make_commits(folder: pathlib.Path) -> list[str]:
    commit = "commit refs/heads/main\ncommitter t <t@example.invalid> {} +0000\ndata 0\n"
    script = "".join(commit.format(1_700_000_000 + i) for i in range(POINTS))
    subprocess.run(["git", "init", "-qb", "main", folder], check=True)
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=folder, input=script, text=True, check=True
    )
    return subprocess.check_output(
        ["git", "rev-list", "--reverse", "main"], cwd=folder, text=True
    ).split()


def plant(path: pathlib.Path, commits: list[str], noise: Noise, seed: int) -> set[tuple[str, int]]:
    """Writes the history, and returns each step's series and first point."""
    generator, steps = random.Random(seed), set()
    with path.open("w") as file:
        file.write("commit,benchmark,value,unit\n")
        for name in (f"k{i}" for i in range(SERIES)):
            sigma, level = generator.choice((0.003, 0.01, 0.03)), 0
            places = generator.sample(range(25, POINTS - 24, 25), generator.randint(0, 4))
            steps |= {(name, place) for place in places}
            for place, (commit, stray) in enumerate(zip(commits, noise(generator))):
                level += generator.choice((-5, 5)) if place in places else 0
                file.write(f"{commit},{name},{math.exp(sigma * (level + stray))!r},s\n")
    return steps


def score(benchctl: pathlib.Path, noise: Noise, seed: int) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        commits = make_commits(folder)
        planted = plant(folder / "history.csv", commits, noise, seed)
        subprocess.run(
            [benchctl, "import", "history.csv"], cwd=folder, check=True, capture_output=True
        )
        seconds = []
        for _ in range(5):
            start = time.perf_counter()
            output = subprocess.check_output([benchctl, "changes", "--format", "json"], cwd=folder)
            seconds.append(time.perf_counter() - start)

    found = {
        (row["benchmark"], commits.index(row["commit"])) for row in json.loads(output)["changes"]
    }

    def near(steps: set, others: set, reach: int) -> int:
        return sum(any(a == b and abs(i - k) <= reach for b, k in others) for a, i in steps)

    placed, invented = near(planted, found, 1), len(found) - near(found, planted, 5)
    return (
        f"{placed} of {len(planted)} steps ({placed / len(planted):.1%}) within one commit, "
        f"{invented} invented, {statistics.median(seconds) / SERIES * 1e3:.2f} ms a series"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchctl", type=pathlib.Path, default=ROOT / "build/bin/benchctl")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for noise in (spikes, student):
        print(f"{noise.__name__}: {score(options.benchctl.resolve(), noise, options.seed)}")


if __name__ == "__main__":
    main()

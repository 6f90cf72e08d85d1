#!/usr/bin/env python3
"""The CPU worker beside likwid-bench and OpenBLAS, on the same cores, in alternation.

Usage: cpu_beside_peers.py CPU_WORKER [--rounds N]

Needs Debian's likwid and libopenblas0. Each side's figure is the median of its rounds, and the
peer's is that of whichever of its kernels is fastest.
"""

import argparse
import array
import collections
import ctypes
import json
import multiprocessing
import os
import pathlib
import random
import re
import statistics
import subprocess
import time
from collections.abc import Iterator

CORES = len(os.sched_getaffinity(0))
FLAGS = pathlib.Path("/proc/cpuinfo").read_text().split()
GEMM_SHAPES = ["768x768x768", "128x128x128", "2048x2048x2048", "1001x777x1203", "100x3001x515"]
# likwid-bench does not empty the caches. At the last size, that makes little difference.
STREAMS = [
    ("triad/f32/{}Mi", 32, "stream", 3),
    ("reduction/f32/{}Mi/tuned", 32, "sum", 1),
    ("reduction/f32/{}Mi/tuned", 256, "sum", 1),
]


def worker_rates(worker: str, *flags: str) -> dict[str, float]:
    output = subprocess.check_output([worker, *flags])
    return {
        row["name"]: row.get("bytes_per_second") or row.get("flops_per_second", 0)
        for row in json.loads(output)["benchmarks"]
    }


def likwid_rates(kernel: str, mebibytes: int) -> Iterator[tuple[str, float]]:
    """Its f32 kernels of the widest vectors, with and without streaming stores."""
    width = "avx512" if "avx512f" in FLAGS else "avx"
    listed = subprocess.check_output(["likwid-bench", "-a"], text=True)
    for name in re.findall(rf"^({kernel}_sp(?:_mem)?_{width}(?:_fma)?) ", listed, re.MULTILINE):
        group = f"N:{mebibytes << 20}B:{CORES}"
        command = ["likwid-bench", "-t", name, "-W", group, "-i", "30"]
        output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        yield name, float(re.findall(r"MByte/s:\s+(\S+)", output)[0]) * 1e6


def openblas_rates(core_type: str) -> dict[str, float]:
    """Runs in a process of its own, since the library chooses its kernels when it is loaded."""
    if core_type != "default":
        os.environ["OPENBLAS_CORETYPE"] = core_type
    sgemm = ctypes.CDLL("libopenblas.so.0").cblas_sgemm
    row_major, as_is, transposed = 101, 111, 112
    values = array.array("f", (random.uniform(-1, 1) for _ in range(1009)))
    one, zero, rates = ctypes.c_float(1), ctypes.c_float(0), {}
    for shape in GEMM_SHAPES:
        m, n, k = map(int, shape.split("x"))
        a, b, c = (
            (ctypes.c_float * size).from_buffer(values * (size // len(values) + 1))
            for size in (m * k, n * k, m * n)
        )
        samples, end = [], time.perf_counter() + 0.3
        while (start := time.perf_counter()) < end or len(samples) < 3:
            sgemm(row_major, as_is, transposed, m, n, k, one, a, k, b, k, zero, c, n)
            samples.append(time.perf_counter() - start)
        rates[f"gemm/f32/{shape}"] = 2 * m * n * k / statistics.median(samples)
    return rates


def measure_round(worker: str) -> Iterator[tuple[str, str, float]]:
    """Yields the benchmark, who ran it, and the rate."""
    for pattern, size, kernel, arrays in STREAMS:
        name = pattern.format(size)
        flags = (f"--benchmark_filter=^{name}$", f"--shape={size}Mi")
        yield name, "suite", worker_rates(worker, *flags)[name]
        yield from ((name, *found) for found in likwid_rates(kernel, 4 * arrays * size))
    shapes = f"--shape={','.join(GEMM_SHAPES)}"
    for name, rate in worker_rates(worker, "--benchmark_filter=gemm/f32", shapes).items():
        yield name, "suite", rate
    # OpenBLAS falls back to old kernels on a CPU that is newer than it is.
    needs = {"default": "processor", "Haswell": "avx2", "SkylakeX": "avx512vl"}
    for core_type in (name for name, flag in needs.items() if flag in FLAGS):
        with multiprocessing.Pool(1) as pool:
            rates = pool.apply(openblas_rates, [core_type])
        yield from ((name, f"OpenBLAS, {core_type}", rate) for name, rate in rates.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    rates: dict[str, dict[str, list[float]]] = collections.defaultdict(dict)
    for _ in range(options.rounds):
        for name, who, rate in measure_round(options.worker):
            rates[name].setdefault(who, []).append(rate)
    print(f"{'GB/s or GFLOP/s':30}{'suite':>8}{'peer':>8}{'ratio':>7}")
    for name, sides in rates.items():
        ours = statistics.median(sides.pop("suite"))
        theirs, peer = max((statistics.median(rounds), who) for who, rounds in sides.items())
        print(f"{name:30}{ours / 1e9:8.1f}{theirs / 1e9:8.1f}{ours / theirs:7.2f}  {peer}")

    start = time.perf_counter()
    count = len(worker_rates(options.worker))
    print(f"\nThe whole suite: {count} rows in {time.perf_counter() - start:.1f} s, {CORES} cores")


if __name__ == "__main__":
    main()

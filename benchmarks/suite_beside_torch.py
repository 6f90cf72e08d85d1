#!/usr/bin/env python3
"""The bundled suite on a GPU: its speed beside PyTorch's, its cost, and how well it repeats.

Usage: suite_beside_torch.py CUDA_WORKER [--vulkan WORKER] [--filter REGEX] [--processes N]
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from typing import Any

import torch

Row = dict[str, Any]
COUNT = 256 << 20
EVICTION_BYTES = 256 << 20
LONG_KERNEL_NS = 40e3
UNTUNED_SHAPES = {
    "copy|triad|tuned|cub$|uniform|normal|alp|datetime|chain": "50000018",
    "bitpack": "50000017x3,50000017x23",
    "dict": "50000017x37,50000017x7001",
    "runend": "50000017x3,50000017x501",
    "transpose": "7001x9973,1000003x77",
}


def run_worker(worker: str, *flags: str) -> dict[str, Row]:
    """The timed rows by name. `wall` is the time since the last row, set-up and check included."""
    rows = {}
    with subprocess.Popen([worker, *flags], stdout=subprocess.PIPE) as child:
        assert child.stdout
        line, last = b"", time.perf_counter()
        while byte := child.stdout.read(1):
            line = b"" if byte == b"\n" else line + byte
            if byte != b"}":
                continue
            now = time.perf_counter()
            if line.startswith(b'{"name"'):
                row = json.loads(line)
                rows[row["name"]] = row | {"wall": now - last}
            last = now
    if child.returncode:
        print(f"FAILED: {worker}: {[row for row in rows.values() if 'error_message' in row]}")
    return {name: row for name, row in rows.items() if "samples" in row}


def cold_seconds(work: Callable[[], object]) -> float:
    """Times as the harness does: evict by reading, hold the stream, then one launch."""
    filler = torch.zeros(EVICTION_BYTES // 4, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    samples = []
    for _ in range(40):
        filler.sum()
        torch.cuda._sleep(500_000)
        start.record()
        work()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) * 1e-3)
    return statistics.median(samples[10:])


def torch_rates() -> dict[str, float]:
    a, b, out = (torch.rand(COUNT, device="cuda") * 2 - 1 for _ in range(3))
    peers = {
        "copy/f32/256Mi": (2, lambda: out.copy_(a)),
        "vector_add/f32/256Mi": (3, lambda: torch.add(a, b, out=out)),
        "triad/f32/256Mi": (3, lambda: torch.add(a, b, alpha=0.4, out=out)),
        "reduction/f32/256Mi/tuned": (1, a.sum),
    }
    return {name: arrays * 4 * COUNT / cold_seconds(work) for name, (arrays, work) in peers.items()}


def print_speeds(rows: dict[str, Row], vulkan: dict[str, Row]) -> None:
    peers = torch_rates()
    copy = run_rate(rows.get("copy/f32/256Mi"))
    print(f"{'':44}{'us':>10}{'GB/s':>8}{'of copy':>9}{'of torch':>9}{'Vulkan':>8}{'wall s':>8}")
    for name, row in rows.items():
        rate = run_rate(row)
        on_vulkan = row["real_time"] / vulkan[name]["real_time"] if name in vulkan else 0
        print(
            f"{name:44}{row['real_time'] / 1e3:10.2f}{rate / 1e9:8.0f}{share(rate, copy):>9}"
            f"{share(rate, peers.get(name, 0)):>9}{share(on_vulkan, 1):>8}{row['wall']:8.2f}"
        )


def run_rate(row: Row | None) -> float:
    return row.get("bytes_per_second", 0) if row else 0


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if part and whole else ""


def print_spread(runs: list[dict[str, Row]]) -> None:
    print(f"\nOver {len(runs)} processes: standard deviation over mean, and the median wall time")
    for name in runs[0]:
        times = [run[name]["real_time"] for run in runs]
        mean = statistics.mean(times)
        spread = statistics.stdev(times) / mean
        wall = statistics.median(run[name]["wall"] for run in runs)
        over = spread > (0.005 if mean >= LONG_KERNEL_NS else 0.02)
        print(f"{name:44}{mean / 1e3:10.2f} us{spread:8.2%}{wall:6.2f} s{'  NOISY' * over}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker")
    parser.add_argument("--vulkan", help="the Vulkan worker, to compare with")
    parser.add_argument("--filter", default=".", help="what the repeated processes run")
    parser.add_argument("--processes", type=int, default=10)
    options = parser.parse_args()

    start = time.perf_counter()
    rows = run_worker(options.worker)
    seconds = time.perf_counter() - start
    vulkan = run_worker(options.vulkan) if options.vulkan else {}
    untuned: dict[str, Row] = {}
    for names, shapes in UNTUNED_SHAPES.items():
        untuned |= run_worker(options.worker, f"--benchmark_filter={names}", f"--shape={shapes}")
    selection = f"--benchmark_filter={options.filter}"
    runs = [run_worker(options.worker, selection) for _ in range(options.processes)]

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"The CUDA suite: {len(rows)} benchmarks in {seconds:.1f} s, checks included\n")
    print_speeds(rows | untuned, vulkan)
    if len(runs) > 1:
        print_spread(runs)


if __name__ == "__main__":
    main()

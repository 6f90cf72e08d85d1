#!/usr/bin/env python3
"""gemm, knn and LoRA beside cuBLAS and PyTorch, at the tuned shape and at others.

Usage: dense_beside_peers.py CUDA_WORKER
"""

import argparse
import statistics
from collections.abc import Callable

import torch
from suite_beside_torch import Row, run_worker

# The first shape of each family is the one that its kernels were tuned to.
SHAPES = {
    "gemm": "4096x4096x4096,4095x4097x4099,3001x2503x1999,1537x1535x777,6000x3000x5000,"
    "8192x8192x512,2048x2048x2048,1024x1024x1024,512x512x512,256x8192x4096",
    "knn/l2": "1000x100000x128x10,777x50021x99x7,333x250007x67x33,997x100003x127x11,"
    "2000x30000x768x10,1000x100000x128x100,100x10000x128x10",
    "lora": "8192x4096x4096x16,8191x4099x4093x15,5003x3001x7001x13,16384x2048x2048x8,"
    "4096x4096x11008x16,8192x4096x4096x32,8192x4096x4096x64,2048x4096x4096x16",
}


def warm_seconds(work: Callable[[], object]) -> float:
    """Times as the harness does for these workloads: replays of a graph, with warm caches."""
    work()
    graph, launches = torch.cuda.CUDAGraph(), 4
    with torch.cuda.graph(graph):
        for _ in range(launches):
            work()
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    samples = []
    for _ in range(7):
        graph.replay()
        start.record()
        graph.replay()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) * 1e-3 / launches)
    return statistics.median(samples)


def torch_knn_seconds(name: str) -> float:
    """One cuBLAS call and top-k. The points' norms are not timed here, though the suite's are."""
    *_, precision, shape = name.split("/")
    queries, points, dimensions, k = map(int, shape.split("x"))
    dtype = torch.float16 if precision == "f16" else torch.float32
    q, p = ((torch.rand(n, dimensions, device="cuda") * 2 - 1).to(dtype) for n in (queries, points))
    squares = p.square().sum(1)
    return warm_seconds(lambda: torch.addmm(squares, q, p.T, alpha=-2).topk(k, largest=False))


def seconds(row: Row) -> float:
    return row["real_time"] * 1e-9


def peer_seconds(name: str, rows: dict[str, Row]) -> float:
    if name.startswith("knn"):
        return torch_knn_seconds(name)
    return seconds(rows.get(f"{name}/cublas") or rows[f"{name}/unfused"])


def print_family(rows: dict[str, Row], copy_rate: float) -> None:
    tuned: dict[str, float] = {}
    for name, row in rows.items():
        if name.endswith(("/cublas", "/unfused")):
            continue
        ours, peer = seconds(row), peer_seconds(name, rows)
        kept = peer / ours / tuned.setdefault(name.rpartition("/")[0], peer / ours)
        line = f"{name:44}{ours * 1e6:9.1f}{peer * 1e6:9.1f}{peer / ours:8.2f}x{kept:7.0%}"
        if unfused := rows.get(f"{name}/unfused"):
            floor = row["bytes_per_second"] * ours / copy_rate
            print(f"{line}  {ours / floor:.2f} of the floor; unfused {seconds(unfused) * 1e6:.1f}")
        else:
            print(f"{line}  {row['flops_per_second'] / 1e12:.1f} TFLOP/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worker")
    worker = parser.parse_args().worker

    (copy,) = run_worker(worker, "--benchmark_filter=^copy/f32/256Mi$").values()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"The memory floor is each byte once at {copy['bytes_per_second'] / 1e9:.0f} GB/s.")
    print("The peer of a LoRA step is the unfused step.\n")
    print(f"{'':44}{'us':>9}{'peer us':>9}{'ratio':>9}{'kept':>7}")
    for family, shapes in SHAPES.items():
        rows = run_worker(worker, f"--benchmark_filter=^{family}/", f"--shape={shapes}")
        print_family(rows, copy["bytes_per_second"])


if __name__ == "__main__":
    main()

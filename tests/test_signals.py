"""Signals that need no GPU, from real compilers and tools."""

import os
import shutil

import pytest

LOOP = r"""#include <stdio.h>
int main(void) {
    for (volatile int i = 0; i < COUNT; i++) {}
    puts("benchmark,value,unit\nloop,1,s");
}"""

KERNELS = """
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif
namespace {
__global__ void tile(float *x) {
    __shared__ float s[256];
    s[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = s[255 - threadIdx.x];
}
}
template <class T> __global__ void __launch_bounds__(1024) heavy(T *x, int n) {
    T v[LIVE];
    _Pragma("unroll") for (int i = 0; i < LIVE; i++) v[i] = x[i * 1024 + threadIdx.x];
    while (n--)
        _Pragma("unroll") for (int i = 0; i < LIVE; i++) v[i] = v[i] * v[(i + 1) % LIVE] + 1;
    _Pragma("unroll") for (int i = 0; i < LIVE; i++) x[i * 1024 + threadIdx.x] = v[i];
}
void launch(float *x) { tile<<<1, 256>>>(x); heavy<<<1, 1024>>>(x, 9); }
"""


def needs(*tools):
    missing = [tool for tool in tools if not shutil.which(tool)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def rows(project, **options):
    found = project.json("gate", **options)["rows"]
    return {(row["benchmark"], row["metric"]): row for row in found}


def test_size_and_build_time_are_shown_and_gated_on_request(project):
    config = """suites:
      library:
        build: mkdir -p out && cp source out/a.so
        signals: {size: out/*.so, build_time: true}
    """
    for source in ("x" * 1000, "x" * 1040):
        project.commit({"benchctl.yml": config, "source": source})
        report = project.benchctl("run").stdout
    assert "+4.0%" in report
    found = rows(project)
    assert (found["out/a.so", "size"]["base"], found["out/a.so", "size"]["head"]) == (1000, 1040)
    assert found["build", "build_time"]["testbed"] == f"build/{os.uname().machine}"

    for threshold, status in (("3%", 1), ("5%", 0)):
        rule = f"    rules: [{{metric: size, gate: true, threshold: {threshold}}}]"
        project.write("benchctl.yml", config + rule)
        project.benchctl("gate", status=status)


@pytest.mark.parametrize(
    "signal, message",
    [("size: [there, gone]", "no file matches"), ("kernels: there", "no compiled GPU kernel")],
)
def test_a_signal_that_finds_nothing_is_broken(project, signal, message):
    project.commit(
        {"benchctl.yml": f"suites: {{a: {{build: touch there, signals: {{{signal}}}}}}}"}
    )
    assert message in project.benchctl("run", status=3).stdout
    project.benchctl("gate", status=3)


@needs("valgrind")
def test_instruction_counts_need_no_history(project):
    config = """suites:
      loop:
        build: cc -O1 loop.c -o loop
        run: ./loop
        signals: {instructions: true}
        rules: [{metric: instructions, gate: true}]
    """
    for count, status in ((1000000, 0), (1000000, 0), (1030000, 1)):
        project.commit({"benchctl.yml": config, "loop.c": LOOP.replace("COUNT", str(count))})
        project.benchctl("run", env={"DIFFERS": "x" * project.commits})
        row = rows(project, status=status)["loop", "instructions"]
    assert row["verdict"] == "regressed" and 0.025 < row["change"] < 0.03


@pytest.mark.slow
@pytest.mark.parametrize(
    "build, architectures",
    [
        pytest.param(
            "nvcc -c -gencode arch=compute_80,code=sm_80 -gencode arch=compute_89,code=sm_89",
            ("sm_80", "sm_89"),
            marks=needs("nvcc", "cuobjdump"),
        ),
        pytest.param(
            "nvcc -arch=sm_80 -rdc=true -shared -Xcompiler=-fPIC",
            ("sm_80",),
            marks=needs("nvcc", "cuobjdump"),
        ),
        pytest.param(
            "HIP_PLATFORM=amd hipcc -c -O2 -x hip --offload-arch=gfx90a --offload-arch=gfx1030",
            ("gfx90a", "gfx1030"),
            marks=needs("hipcc", "llvm-readelf"),
        ),
    ],
    ids=["cuda", "cuda-separate", "hip"],
)
def test_a_new_spill_is_reported_by_kernel_name(project, build, architectures):
    config = f"suites:\n  gpu:\n    build: {build} k.cu -o k.o\n    signals: {{kernels: k.o}}\n"
    for live in (4, 160):
        project.commit({"benchctl.yml": config, "k.cu": KERNELS.replace("LIVE", str(live))})
        project.benchctl("run")
    found, report = rows(project), project.benchctl("gate").stdout
    for architecture in architectures:
        heavy = f"heavy<float>(float*, int)/{architecture}"
        tile = f"(anonymous namespace)::tile(float*)/{architecture}"
        assert found[heavy, "spills"]["base"] == 0 < found[heavy, "spills"]["head"]
        assert found[heavy, "registers"]["change"] > 0
        assert found[tile, "shared_memory"]["base"] == found[tile, "shared_memory"]["head"] == 1024
        assert any(heavy in line and "spills" in line for line in report.splitlines())
    assert "tile" not in report

    project.write("benchctl.yml", config + "    rules: [{metric: spills, gate: true}]")
    project.benchctl("gate", status=1)

# Google Benchmark programs on CUDA, HIP and Vulkan runners that may not be registered, and a
# required CPU build in which the GPU benchmarks are disabled stubs.
branches: [develop]

stubs:
  paths: benchmarks/*.cpp

suites:
  gpu:
    matrix:
      - {backend: cuda, arch: [sm_80, sm_89, sm_90]}
      - {backend: hip, arch: [gfx1100, gfx90a]}
      - {backend: vulkan}
    optional: true
    runner: [self-hosted, "gpu-${matrix.backend}"]
    paths: [benchmarks, src, CMakeLists.txt]
    build: |
      cmake -B build/${matrix.backend} -DCMAKE_BUILD_TYPE=Release $FLAGS
      cmake --build build/${matrix.backend} --parallel "$(nproc)"
    env:
      BENCHMARK_MIN_TIME: 0.5
    run:
      - build/${matrix.backend}/bench_fused_kernels
      - build/${matrix.backend}/bench_gpu_backends
    when:
      - match: {backend: [cuda, hip]}
        device: ${matrix.arch} # a runner with another card refuses the cell
        runner: [self-hosted, "gpu-${matrix.backend}", "${matrix.arch}"]
        env:
          FLAGS: -DGPU_BACKEND=${matrix.backend} -DGPU_ARCH=${matrix.arch}
      - match: {backend: vulkan}
        env:
          FLAGS: -DGPU_BACKEND=vulkan
        run: build/vulkan/bench_gpu_backends

  cpu-fallback:
    backend: cpu
    build: cmake -B build/cpu -DCMAKE_BUILD_TYPE=Release && cmake --build build/cpu
    run: build/cpu/bench_gpu_backends --benchmark_min_time=0.01
    timeout: 60s
    expected_skips: Disabled
    report_only: true # hosted runners are too noisy to gate on

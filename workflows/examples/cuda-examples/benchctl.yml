# Plain CUDA programs that print prose, built with three toolkits in Release and Debug.
# `benchctl run --dry-run` shows what the patterns match.
suites:
  examples:
    matrix:
      cuda: ["11.8.0", "12.0.1", "12.2.2"]
      build_type: [Release, Debug]
    backend: cuda
    build_without_device: true
    image: nvidia/cuda:${matrix.cuda}-devel-ubuntu22.04
    env:
      BUILD: build/${matrix.cuda}-${matrix.build_type}
    build: |
      cmake -B $BUILD -DCMAKE_BUILD_TYPE=${matrix.build_type} "-DCMAKE_CUDA_ARCHITECTURES=75;80"
      cmake --build $BUILD --parallel "$(nproc)"
    run:
      - $BUILD/bin/vector_addition
      - $BUILD/bin/matrix_multiplication
    timeout: 300s
    layout:
      # Tiled kernel time: 1.84 ms
      pattern: '^(?<benchmark>.+?) time: (?<time>[\d.]+) (?<unit>\w+)'
      values: time
      failure: FAILED
    when:
      - match: {build_type: Debug}
        report_only: true

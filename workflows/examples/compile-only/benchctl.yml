# Builds on runners with no GPU. The build folders are the pipeline's to cache: benchctl never
# cleans them. Results measured elsewhere, as on Windows, join through
# `benchctl import --suite timings --testbed opencl/NAME FILE`.
suites:
  library:
    matrix:
      backend: [cuda, opencl]
    build: |
      cmake -B build/${matrix.backend} -DCMAKE_BUILD_TYPE=Release -DBACKEND=${matrix.backend}
      cmake --build build/${matrix.backend} --parallel "$(nproc)"
    signals:
      build_time: true
      size: build/${matrix.backend}/*.so
    rules:
      - {metric: size, gate: true, threshold: 5%}

  timings:
    backend: opencl
    optional: true
    pull_request: false
    run: build/opencl/timings
    layout:
      # gaussian_blur took 412 microseconds
      pattern: '^(?<benchmark>\w+) took (?<time>[\d.]+) (?<unit>\w+)'
      values: time

name: Benchmarks

on:
  push:
    branches: [master]
  pull_request:

concurrency:
  group: benchmarks-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  benchctl:
    runs-on: ubuntu-latest
    permissions: {contents: write, pull-requests: write, statuses: write}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false, submodules: true}
      - run: sudo apt-get update && sudo apt-get install -y nvidia-cuda-toolkit ocl-icd-opencl-dev
      - uses: actions/cache@v5
        with:
          path: build
          key: build-${{ github.sha }}
          restore-keys: build-
      - uses: OWNER/benchctl/workflows/action@v0.1.0

# Criterion benchmarks. The CUDA ones are built once without a GPU, and measured in three shards
# on fresh GPU machines when their paths change. The CPU ones are judged by instruction counts,
# which shared runners do not disturb.
branches: [develop]

suites:
  cuda:
    backend: cuda
    paths: ["gpu/**", Cargo.lock]
    build: |
      mkdir -p target/benches
      cargo bench -p gpu --no-run --message-format=json > target/cuda.json
      for bench in bitpacked dispatch; do
        cp "$(grep -o "/[^\"]*/deps/$bench-[0-9a-f]*\"" target/cuda.json | tr -d '"' | head -n 1)" \
          "target/benches/$bench"
      done
    run: [target/benches/bitpacked, target/benches/dispatch]
    harness: criterion
    env:
      CARGO_MANIFEST_DIR: gpu
    build_runner: ubuntu-latest
    runner: [self-hosted, gpu]
    shards: 3

  cpu:
    matrix:
      package: [buffer, array]
    backend: cpu
    build: cargo build --release -p ${matrix.package} --example ${matrix.package}_workload
    run: target/release/examples/${matrix.package}_workload
    signals:
      instructions: true
    rules:
      - {gate: false}
      - {metric: instructions, gate: true}
    shards: 2

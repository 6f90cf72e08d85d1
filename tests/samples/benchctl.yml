branches: [main, "release/*"]
renamed: {suite: {old: examples}, benchmark: {"a/*": "b/*"}}
rules:
  - {benchmark: "copy*", threshold: 5%, better: lower, gate: yes}
suites:
  examples:
    build: make ARCH=${arch}
    run: {small: ./examples 1, large: ./examples 9}
    timeout: 5m
    env: &shared {SEED: "1"}
    matrix: {arch: [80, 90], type: [Debug, Release]}
    paths: ["src/**"]
    layout:
      - heading: '^== (?<kernel>\w+)'
        pattern: 'n=(?<n>\d+): (?<time>[\d.]+) (?<time_unit>\w+), (?<rate>[\d.,]+) GB/s'
        name: '{kernel}/{n}'
        values: [time, {field: rate, unit: GB/s}]
        failure: MISMATCH
      - name: '{benchmark}/{size}'
        values: [{field: value, unit: '{unit}'}, time]
        decimal: ','
  tables:
    run: [./one, ./two]
    env: *shared
    results: out/*.csv
    format: csv
    identity: [size]
    shards: 2
    optional: true

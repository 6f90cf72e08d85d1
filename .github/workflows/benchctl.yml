# A reusable workflow: plans jobs from benchctl.yml, builds, measures, and gives one verdict.
# Its caller grants `contents: write`, `pull-requests: write` and `statuses: write`. Only the gate
# keeps those, and it runs none of the project's code.
name: benchctl

on:
  workflow_call:
    inputs:
      backend:
        description: Measure only these back ends.
        type: string
        default: ""
      filter:
        description: Measure only the benchmarks that match this regular expression.
        type: string
        default: ""
      report-only:
        description: Report regressions without failing.
        type: boolean
        default: false
      setup:
        description: Shell commands that prepare each job that builds or measures.
        type: string
        default: ""
      runner:
        description: The label of the runners that plan and gate.
        type: string
        default: ubuntu-latest
      bundle:
        description: The address of a release tarball; without one, benchctl is built and cached.
        type: string
        default: ""
      sha256:
        description: The tarball's checksum.
        type: string
        default: ""
      source:
        description: benchctl's repository, for servers that do not tell a workflow its own.
        type: string
        default: ""
      ref:
        description: The tag or commit of that repository.
        type: string
        default: ""
    outputs:
      verdict:
        description: "`pass`, `regression` or `broken`."
        value: ${{ jobs.gate.outputs.verdict }}

# Each run on a branch has a group of its own, so none is cancelled and none waits.
concurrency:
  group: benchctl-${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  plan:
    runs-on: ${{ inputs.runner }}
    outputs:
      plan: ${{ steps.benchctl.outputs.plan }}
    steps:
      - &checkout
        uses: actions/checkout@v6
        with:
          persist-credentials: false
          submodules: recursive
      - &checkout-benchctl
        uses: actions/checkout@v6
        with:
          repository: ${{ inputs.source || fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ inputs.ref || fromJSON(toJSON(job)).workflow_sha }}
          path: .benchctl/source
          persist-credentials: false
      - &cache
        uses: actions/cache@v5
        with:
          path: ${{ runner.tool_cache }}/benchctl
          key: >-
            benchctl-${{ runner.arch }}-${{ github.job }}-${{ strategy.job-index }}-${{
            inputs.sha256 || hashFiles('.benchctl/source/**', '!.benchctl/source/.git/**') }}
      - id: benchctl
        uses: ./.benchctl/source/workflows/action
        with:
          command: plan
          args: |
            --backend=${{ inputs.backend }}
            --filter=${{ inputs.filter }}
          bundle: ${{ inputs.bundle }}
          sha256: ${{ inputs.sha256 }}

  build:
    name: ${{ matrix.name }}
    needs: plan
    if: fromJSON(needs.plan.outputs.plan).build[0]
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.plan).build }}
    runs-on: ${{ matrix.runner || inputs.runner }}
    container: &container
      image: ${{ matrix.image }}
      options: ${{ matrix.job.options }}
    timeout-minutes: ${{ matrix.job.timeout-minutes || 360 }}
    continue-on-error: ${{ matrix.optional }}
    steps: &planned-steps
      # Toolkit images come without git, and then the checkout would be no repository.
      - name: Get git
        if: matrix.image
        run: command -v git || { apt-get update && apt-get install -y git curl ca-certificates; }
      - *checkout
      - *checkout-benchctl
      - *cache
      - if: matrix.command == 'ci' && matrix.bundle
        uses: actions/download-artifact@v8
        with:
          name: benchctl-bundle-${{ matrix.bundle }}
          path: .benchctl/bundle
      - name: Set up
        if: inputs.setup || matrix.job.setup
        shell: bash
        env:
          SETUP: ${{ matrix.job.setup || inputs.setup }}
        run: eval "$SETUP"
      - uses: ./.benchctl/source/workflows/action
        env:
          BENCHCTL_JOB: ${{ matrix.name }}
        with:
          command: ${{ matrix.command }}
          args: ${{ matrix.args }}
          bundle: ${{ inputs.bundle }}
          sha256: ${{ inputs.sha256 }}
      - if: ${{ !cancelled() && matrix.command == 'build' }}
        uses: actions/upload-artifact@v7
        with:
          name: benchctl-bundle-${{ matrix.id }}
          path: .benchctl/bundle
          include-hidden-files: true
          overwrite: true
          retention-days: 3
      - if: ${{ !cancelled() && matrix.command == 'ci' }}
        uses: actions/upload-artifact@v7
        with:
          name: benchctl-part-${{ matrix.id }}-${{ github.run_attempt }}
          path: .benchctl/ci
          include-hidden-files: true
          retention-days: 7

  measure:
    name: ${{ matrix.name }}
    needs: [plan, build]
    if: ${{ !cancelled() && fromJSON(needs.plan.outputs.plan || '{}').required[0] }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.plan).required }}
    runs-on: ${{ matrix.runner || inputs.runner }}
    container: *container
    timeout-minutes: ${{ matrix.job.timeout-minutes || 360 }}
    steps: *planned-steps

  # A job whose runner is absent waits for a day, so the gate does not wait for these.
  optional:
    name: ${{ matrix.name }}
    needs: [plan, build]
    if: ${{ !cancelled() && fromJSON(needs.plan.outputs.plan || '{}').optional[0] }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.plan).optional }}
    runs-on: ${{ matrix.runner || inputs.runner }}
    container: *container
    timeout-minutes: ${{ matrix.job.timeout-minutes || 360 }}
    continue-on-error: true
    steps: *planned-steps

  # It runs even if the jobs before it failed: a skipped job would pass as a required check.
  gate:
    needs: [plan, measure]
    if: ${{ !cancelled() }}
    runs-on: ${{ inputs.runner }}
    permissions: &gate-permissions
      contents: write
      pull-requests: write
      statuses: write
    outputs:
      verdict: ${{ steps.benchctl.outputs.verdict }}
    steps: &gate-steps
      - *checkout
      - *checkout-benchctl
      - *cache
      - uses: actions/download-artifact@v8
        with:
          pattern: benchctl-part-*
          path: .benchctl/parts
      - id: benchctl
        uses: ./.benchctl/source/workflows/action
        env:
          BENCHCTL_JOB: benchctl
        with:
          args: |
            --collect=.benchctl/parts
            --backend=${{ inputs.backend }}
            ${{ inputs.report-only && '--report-only' || '' }}
            ${{ github.job == 'late' && '--late' || '' }}
          bundle: ${{ inputs.bundle }}
          sha256: ${{ inputs.sha256 }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: benchctl-report
          path: .benchctl/ci
          include-hidden-files: true
          overwrite: true

  late:
    name: gate with the optional jobs
    needs: [optional, gate]
    if: ${{ !cancelled() && needs.optional.result != 'skipped' }}
    runs-on: ${{ inputs.runner }}
    permissions: *gate-permissions
    steps: *gate-steps

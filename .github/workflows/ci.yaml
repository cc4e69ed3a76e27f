name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade tests start from earlier commits.
          fetch-depth: 0
          persist-credentials: false
      # The oldest Node that the command line supports. The tests run the module itself on Node 24.
      - uses: actions/setup-node@v4
        with:
          node-version: "20.19"
      - uses: mamba-org/setup-micromamba@v2
      - name: Let the tests use bubblewrap, and filter the traffic of a bridge
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo modprobe --all br_netfilter overlay
      # The tests' node needs root.
      - run: |
          sudo chown --recursive root: .
          sudo env "PATH=$PATH" bash .ci/run

name: Agent drift

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - run: cargo build --locked
      - name: Allow the user namespaces that isolate each agent
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: python3 tests/recorder

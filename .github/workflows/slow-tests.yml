# This project's own tests that are too slow for each change, and its tests on a Mac.
name: Slow tests

on:
  schedule:
    - cron: "43 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: .ci/nightly

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v5
      - run: cargo test --lib
      - run: .ci/portable

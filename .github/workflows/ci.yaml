name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - name: Install Rust and system packages
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
          rustup default 1.95
          sudo apt-get update
          sudo apt-get install -y nginx-light fonts-noto-core fonts-noto-cjk
      - uses: Swatinem/rust-cache@v2
        with:
          cache-directories: ~/.cache/facetgate
      - run: ./dev lint
      - run: ./dev test

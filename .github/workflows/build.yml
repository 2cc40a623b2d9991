name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The app runs on no older a C library than it was built with, and Qt needs 22.04's.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          enable-cache: false
      - name: Install Qt's libraries, a virtual screen and software Vulkan
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo xargs -a packaging/debian-packages.txt apt-get install -y --no-install-recommends
      - name: Lint
        if: runner.os == 'Linux'
        run: |
          uv run ruff check . packaging/neural-enlarge.spec
          uv run ruff format --check . packaging/neural-enlarge.spec
          uv run mypy
          uv run lint-imports
      - name: Test
        run: uv run pytest
        env:
          # With CI=true a missing Vulkan device is a failure, and only Linux has a software one.
          CI: ${{ runner.os == 'Linux' }}
      - name: Install as a user would
        run: uv run pytest tests/packaging/smoke_installs.py
      - name: Build the app
        run: uv run packaging/build.py
      - name: Try the app
        run: uv run pytest tests/packaging/smoke_app.py tests/packaging/smoke_window.py
      - uses: actions/upload-artifact@v4
        with:
          name: neural-enlarge-${{ runner.os }}
          path: |
            dist/*.tar.xz
            dist/*.zip
          compression-level: 0
          if-no-files-found: error

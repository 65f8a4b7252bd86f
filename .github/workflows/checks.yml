name: Checks

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

concurrency:
  # With the event in its name, so that a push does not cancel the night's run.
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    name: ${{ matrix.versions }} versions
    strategy:
      fail-fast: false
      matrix:
        include:
          - versions: pinned
            targets: ${{ github.event_name == 'schedule' && 'test-nightly' || '' }}
          - versions: lowest
            targets: test-lowest
    runs-on: ubuntu-latest
    # Debian, because Ubuntu's chromium is a snap, which Playwright cannot drive.
    container:
      image: python:3.11-bookworm
      # Tests end whole process trees, which something must reap, and read the memory of the games they start.
      options: --init --cap-add SYS_PTRACE
    timeout-minutes: 60
    env:
      # PyPI's build of PyTorch brings gigabytes of CUDA.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      # The container's home belongs to another user, and pip will not keep a cache there.
      PIP_CACHE_DIR: /var/cache/checks/pip
      HF_HOME: /var/cache/checks/huggingface
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: /var/cache/checks
          key: downloads-${{ matrix.versions }}-${{ github.event_name }}-${{ hashFiles('constraints.txt', 'pyproject.toml') }}
          restore-keys: downloads-${{ matrix.versions }}-
      - run: .ci/run ${{ matrix.targets }}

  wheels:
    name: wheels for macOS and Windows
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make check-wheels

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
          key: downloads-${{ github.event_name }}-${{ hashFiles('constraints.txt') }}
          restore-keys: downloads-
      - run: .ci/run ${{ github.event_name == 'schedule' && 'test-nightly' || '' }}

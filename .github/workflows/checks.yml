name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    # Debian, because Ubuntu's chromium is a snap, which Playwright cannot drive.
    container:
      image: python:3.11-bookworm
      # Tests end whole process trees, which something must reap, and read the memory of the games they start.
      options: --init --cap-add SYS_PTRACE
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
        env:
          # PyPI's build of PyTorch brings gigabytes of CUDA.
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

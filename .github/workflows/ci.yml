name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: Linux
    runs-on: ubuntu-24.04
    # The pinned CUDA 11 compiler and the libraries' sources come from Debian's archive. The
    # capability lets the release's tests make namespaces.
    container:
      image: debian:12
      options: --init --cap-add SYS_ADMIN --security-opt apparmor=unconfined
      volumes:
        - /usr/local/lib/android:/unused/android
        - /usr/local/.ghcup:/unused/haskell
        - /usr/share/dotnet:/unused/dotnet
        - /usr/share/swift:/unused/swift
        - /opt/hostedtoolcache:/unused/tools
    timeout-minutes: 120
    env:
      QPKG_CI_CACHE: /var/cache/qpkg-ci
    steps:
      # A runner promises 14 GB. The tests import two torches with their CUDA libraries, which
      # take 11 GB between them, and the whole job takes up to 28 GB.
      - name: Delete the runner's SDKs, to make room
        run: |
          find /unused -mindepth 2 -delete
          df --block-size=GB /
          test "$(df --block-size=1000000000 --output=avail / | tail -n 1)" -ge 28
      - run: apt-get update && apt-get install --yes ca-certificates git python3-venv zstd
      - uses: actions/checkout@v7
      - uses: actions/cache@v6
        with:
          path: |
            /var/cache/qpkg-ci/toolchains
            /var/cache/qpkg-ci/static
          key: toolchains-${{ hashFiles('ci/cells/matrix.json', 'ci/dependencies/static-libraries', 'cmake/**') }}
          restore-keys: toolchains-
      - run: ci/test
      - name: Make a release under a key that is thrown away
        run: |
          build/ci/release/bin/qpkg keygen "$RUNNER_TEMP/trial" --no-password
          ci/release --key "$RUNNER_TEMP/trial.key"
      - name: Test the release
        run: |
          chown -R root: .
          tests/release/setup
          QPKG_DIST=dist "$QPKG_CI_CACHE/tools/bin/pytest" -q -s tests/release
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          retention-days: 7

  # Neither job below has ever run. Until one has passed, its failure does not fail the workflow.
  windows:
    name: Windows (not yet run)
    needs: linux
    runs-on: windows-2022
    continue-on-error: true
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      QPKG_NO_JIT: '1'
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: '3.11'
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - name: Install from the wheel, and train with unmodified qtorch
        run: |
          python -m venv 'Jürgen 测试'
          export PATH="$PWD/Jürgen 测试/Scripts:$PATH"
          python -m pip install dist/qpkg-*-win_amd64.whl torch==2.1.0 'numpy<2' qtorch
          qpkg --version
          python -m qpkg install qtorch-kernels
          python -m qpkg doctor
          python examples/train.py
          python -m qpkg remove qtorch-kernels

  macos:
    name: macOS (not yet run)
    runs-on: macos-26
    continue-on-error: true
    timeout-minutes: 30
    env:
      QPKG_NO_JIT: '1'
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: '3.11'
      - run: brew install pkgconf libarchive libsodium cjson
      - name: Build, and run the C tests
        run: |
          cmake -S . -B build -DQPKG_TESTS=ON
          cmake --build build --parallel 3
          ctest --test-dir build --output-on-failure --no-tests=error
      - name: Train with unmodified qtorch
        run: |
          python -m venv .venv
          .venv/bin/pip install --constraint ci/dependencies/newest-torch.txt torch numpy qtorch
          build/bin/qpkg install qtorch-kernels
          build/bin/qpkg doctor
          .venv/bin/python examples/train.py

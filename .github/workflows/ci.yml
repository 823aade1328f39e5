name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: '17', cache: maven}
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/benostream
            ~/.cargo/registry
          key: cargo-${{ hashFiles('native/Cargo.lock') }}
      - run: .ci/run

  # Linux builds run in an image with glibc 2.28, the oldest that the jars support.
  library:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    strategy:
      matrix:
        include:
          - {platform: linux-x86_64, runner: ubuntu-24.04, image: 'almalinux:8'}
          - {platform: linux-aarch64, runner: ubuntu-24.04-arm, image: 'almalinux:8'}
          - {platform: macos-aarch64, runner: macos-15, image: ''}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    steps:
      - if: matrix.image != ''
        run: dnf install -y gcc git-core
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
        with: {components: 'clippy, rustfmt'}
      - run: ci/install-vulkan
      - run: native/cargo-steps check
      - run: native/cargo-steps build "$PWD/library"
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ matrix.platform }}
          path: library/com/benostreamdb/spark/jni

  certify:
    needs: library
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          cache: maven
          java-version: |
            25
            17
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v5
        with: {pattern: 'library-*', merge-multiple: true, path: native/prebuilt}
      - run: |
          release=$(git describe --tags --abbrev=0 HEAD^ || true)
          JAVA25_HOME=$JAVA_HOME_25_X64 ci/certify ${release:+--api-since "$release"}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: release
          path: |
            bundle/*/target/benostream-spark_*.jar
            bundle/*/target/published.pom
            target/certification

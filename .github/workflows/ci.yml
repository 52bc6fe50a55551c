name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: "20.17"
      - uses: mamba-org/setup-micromamba@v3
      # Pinned here and below, so that a new Rust's lints and errors cannot hold up a release.
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
      - run: .ci/run

  # Each binary is built on its own platform, then loaded and tested there.
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linux binaries are linked by zig, which can aim at an old glibc.
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            glibc: ".2.17"
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            glibc: ".2.17"
          - target: x86_64-unknown-linux-musl
            runner: ubuntu-24.04
          - target: aarch64-unknown-linux-musl
            runner: ubuntu-24.04-arm
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: aarch64-apple-darwin
            runner: macos-15
          # Node does not bring the Visual C++ runtime, which only the runners are sure to have.
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
            rustflags: -C target-feature=+crt-static
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}${{ matrix.glibc }}
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      # The snapshots and samples are compared byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          targets: ${{ matrix.target }}
      - if: runner.os == 'Linux'
        uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - if: runner.os == 'Linux'
        run: pip install cargo-zigbuild ziglang
      - run: npm ci --ignore-scripts
      - run: >-
          npx napi build --platform --release --no-js --dts index.d.ts --target "$TARGET"
          ${{ runner.os == 'Linux' && '--cross-compile' || '' }}
      - run: npx tsc && node scripts/bundle.mjs
      - if: ${{ !endsWith(matrix.target, 'musl') }}
        run: |
          cargo suites --workspace
          node scripts/test.mjs --portable
      - if: endsWith(matrix.target, 'musl')
        run: >-
          docker run --rm --volume "$PWD:/package" --workdir /package node:24-alpine
          sh -c 'apk add bash coreutils findutils git && node scripts/test.mjs --portable'
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: "*.node"
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [check, binary]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      # npm trades this job's identity for the right to publish, and adds provenance. No token is stored.
      id-token: write
    env:
      NPM_CONFIG_ACCESS: public
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - name: Get an npm that has trusted publishing
        run: npm install --global npm@12
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm ci --ignore-scripts && npx tsc && node scripts/bundle.mjs
      - uses: actions/download-artifact@v8
        with:
          path: artifacts
      - name: Publish the platform packages, then the package with them as optional dependencies
        run: |
          node scripts/stage-release.mjs "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          version=${GITHUB_REF_NAME#v}
          if [[ $version == *-* ]]; then tag=next; else tag=latest; fi
          for folder in ./npm/*/ ./; do
            name=$(node -p 'require(process.argv[1]).name' "${folder}package.json")
            # A version cannot be published twice, so a second run passes over what the first one got out.
            if [[ $(npm view "$name@$version" version 2>/dev/null) == "$version" ]]; then continue; fi
            npm publish --tag "$tag" "$folder"
          done

name: release
on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  draft:
    # The Linux amd64 build needs a glibc at least as new as this runner's.
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GOFLAGS: -trimpath

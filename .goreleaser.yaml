version: 2
project_name: aes

before:
  hooks:
    - rm -rf .tools/package
    - go run ./tools/gen .tools/package
    - sh -c 'gzip -9n .tools/package/man/*.1'
    - sh -c '.ci/notices >.tools/package/THIRD_PARTY_NOTICES.txt'

# .ci/notices lists the same targets.
builds:
  # The parsers of languages other than Go need a C compiler for the target.
  - id: cgo
    main: ./cmd/aes
    env: [CGO_ENABLED=1]
    targets: [linux_amd64]
    ldflags: &ldflags ["-s -w -X aes/internal/cli.release={{ .Version }}"]
  - id: portable
    skip: '{{ isEnvSet "ONLY_LINUX_AMD64" }}'
    main: ./cmd/aes
    env: [CGO_ENABLED=0]
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    ldflags: *ldflags
  - id: fleet
    main: ./cmd/aes-fleet
    binary: aes-fleet
    env: [CGO_ENABLED=1]
    targets: [linux_amd64]
    ldflags: *ldflags
  - id: fleet-portable
    skip: '{{ isEnvSet "ONLY_LINUX_AMD64" }}'
    main: ./cmd/aes-fleet
    binary: aes-fleet
    env: [CGO_ENABLED=0]
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    ldflags: *ldflags

archives:
  - id: aes-fleet
    ids: [fleet, fleet-portable]
    name_template: "aes-fleet_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - docs/fleet.md
      - {src: .tools/package/THIRD_PARTY_NOTICES.txt, strip_parent: true}
  - id: aes
    ids: [cgo, portable]
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README*.md
      - CONTRIBUTING.md
      - docs
      - {src: .tools/package/THIRD_PARTY_NOTICES.txt, strip_parent: true}
      - {src: .tools/package/man/*, dst: man}
      - {src: .tools/package/completions/*, dst: completions}

nfpms:
  - ids: [cgo, portable]
    formats: [deb]
    maintainer: The aes authors
    description: Take an idea to a checked, reviewed pull request with your coding agent
    license: MIT
    section: devel
    dependencies: [git, libc6]
    recommends: [bubblewrap]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/aes/copyright}
      - {src: .tools/package/THIRD_PARTY_NOTICES.txt, dst: /usr/share/doc/aes/THIRD_PARTY_NOTICES.txt}
      - {src: .tools/package/man/*, dst: /usr/share/man/man1}
      - {src: .tools/package/completions/aes.bash, dst: /usr/share/bash-completion/completions/aes}
      - {src: .tools/package/completions/_aes, dst: /usr/share/zsh/vendor-completions/_aes}
      - {src: .tools/package/completions/aes.fish, dst: /usr/share/fish/vendor_completions.d/aes.fish}

checksum:
  name_template: checksums.txt

release:
  draft: true

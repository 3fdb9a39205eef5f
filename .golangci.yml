version: "2"

run:
  build-tags: [real, registries]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - modernize
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(exec\.(Command|CommandContext|Cmd)|os\.StartProcess|syscall\.(Exec|ForkExec|StartProcess))$
          msg: only internal/proc starts processes
    depguard:
      # One rule for each layer below the commands (cli and fleet/fleetcli), top to bottom.
      # A package may import its own layer and those below it.
      rules:
        drivers:
          list-mode: lax
          files: ["**/internal/fleet/*.go", "**/internal/backlog/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
        ui:
          list-mode: lax
          files: ["**/internal/ui/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
        run:
          list-mode: lax
          files: ["**/internal/run/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
            - {pkg: aes/internal/ui, desc: imports point down}
        review:
          list-mode: lax
          files: ["**/internal/review/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
            - {pkg: aes/internal/ui, desc: imports point down}
            - {pkg: aes/internal/run, desc: imports point down}
        check:
          list-mode: lax
          files: ["**/internal/check/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
            - {pkg: aes/internal/ui, desc: imports point down}
            - {pkg: aes/internal/run, desc: imports point down}
            - {pkg: aes/internal/review, desc: imports point down}
        services:
          list-mode: lax
          files: ["**/internal/agent/**", "**/internal/forge/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
            - {pkg: aes/internal/ui, desc: imports point down}
            - {pkg: aes/internal/run, desc: imports point down}
            - {pkg: aes/internal/review, desc: imports point down}
            - {pkg: aes/internal/check, desc: imports point down}
        knowledge:
          list-mode: lax
          files: ["**/internal/memory/**", "**/internal/index/**", "**/internal/spec/**", "**/internal/sandbox/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
            - {pkg: aes/internal/ui, desc: imports point down}
            - {pkg: aes/internal/run, desc: imports point down}
            - {pkg: aes/internal/review, desc: imports point down}
            - {pkg: aes/internal/check, desc: imports point down}
            - {pkg: aes/internal/agent, desc: imports point down}
            - {pkg: aes/internal/forge, desc: imports point down}
        repository:
          list-mode: lax
          files: ["**/internal/project/**", "**/internal/git/**", "**/internal/config/**", "**/internal/finding/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
            - {pkg: aes/internal/ui, desc: imports point down}
            - {pkg: aes/internal/run, desc: imports point down}
            - {pkg: aes/internal/review, desc: imports point down}
            - {pkg: aes/internal/check, desc: imports point down}
            - {pkg: aes/internal/agent, desc: imports point down}
            - {pkg: aes/internal/forge, desc: imports point down}
            - {pkg: aes/internal/memory, desc: imports point down}
            - {pkg: aes/internal/index, desc: imports point down}
            - {pkg: aes/internal/spec, desc: imports point down}
            - {pkg: aes/internal/sandbox, desc: imports point down}
        base:
          list-mode: lax
          files: ["**/internal/proc/**", "**/internal/retry/**", "**/internal/secret/**", "**/internal/text/**", "**/internal/paths/**", "!$test"]
          deny:
            - {pkg: aes/internal/cli, desc: imports point down}
            - {pkg: aes/internal/fleet, desc: imports point down}
            - {pkg: aes/internal/backlog, desc: imports point down}
            - {pkg: aes/internal/ui, desc: imports point down}
            - {pkg: aes/internal/run, desc: imports point down}
            - {pkg: aes/internal/review, desc: imports point down}
            - {pkg: aes/internal/check, desc: imports point down}
            - {pkg: aes/internal/agent, desc: imports point down}
            - {pkg: aes/internal/forge, desc: imports point down}
            - {pkg: aes/internal/memory, desc: imports point down}
            - {pkg: aes/internal/index, desc: imports point down}
            - {pkg: aes/internal/spec, desc: imports point down}
            - {pkg: aes/internal/sandbox, desc: imports point down}
            - {pkg: aes/internal/project, desc: imports point down}
            - {pkg: aes/internal/git, desc: imports point down}
            - {pkg: aes/internal/config, desc: imports point down}
            - {pkg: aes/internal/finding, desc: imports point down}
        parts-of-run:
          list-mode: lax
          files: ["**/internal/run/*/**", "!$test"]
          deny:
            - {pkg: aes/internal/run$, desc: a part of the run takes and returns values and never sees the loop}
        no-layer:
          list-mode: lax
          files:
            - "**/internal/**"
            - "!**/internal/{agent,backlog,check,cli,config,finding,fleet,forge,git,index,memory,paths,proc,project,retry,review,run,sandbox,secret,spec,testkit,text,ui}/**"
          deny:
            - {pkg: aes/, desc: give the new package a layer in .golangci.yml and docs/architecture.md}
        temporal:
          list-mode: lax
          files: [$all, "!**/internal/fleet/**", "!**/cmd/aes-fleet/**", "!**/internal/testkit/temporalserver/**"]
          deny:
            - {pkg: go.temporal.io, desc: only aes-fleet links Temporal}
            - {pkg: aes/internal/fleet, desc: only aes-fleet links Temporal}
        testkit:
          list-mode: lax
          files: [$all, "!$test", "!**/internal/testkit/**"]
          deny:
            - {pkg: aes/internal/testkit, desc: only tests may import testkit}
  exclusions:
    rules:
      - linters: [errcheck]
        source: ^\s*defer .*\.Close\(\)
      - linters: [forbidigo]
        path: (internal/(proc|testkit)/|_test\.go$)

formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: aes
    goimports:
      local-prefixes: [aes]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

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
      # One rule for each layer below cli and fleet, top to bottom. A package may import
      # its own layer and those below it.
      rules:
        presentation:
          list-mode: lax
          files:
            - "**/internal/demo/**"
            - "**/internal/report/**"
            - "**/internal/ui/**"
            - "**/internal/mcp/**"
            - "**/internal/tui/**"
            - "**/internal/web/**"
            - "**/internal/notify/**"
            - "!$test"
          deny: &internal
            - {pkg: aes/, desc: imports point down; see docs/architecture.md}
          allow: [
            aes/internal/demo, aes/internal/report, aes/internal/ui, aes/internal/mcp, aes/internal/tui,
            aes/internal/web, aes/internal/notify, aes/internal/run, aes/internal/eval, aes/internal/review,
            aes/internal/cleancopy, aes/internal/verify, aes/internal/workflow, aes/internal/guard, aes/internal/policy,
            aes/internal/checklist, aes/internal/agent, aes/internal/forge, aes/internal/git, aes/internal/project,
            aes/internal/rules, aes/internal/panel, aes/internal/sandbox, aes/internal/codemap, aes/internal/detect, aes/internal/memory,
            aes/internal/config, aes/internal/finding, aes/internal/spec, aes/internal/prompt, aes/internal/framework,
            aes/internal/proc, aes/internal/text, aes/internal/secret, aes/internal/symbol, aes/internal/journal]
        loops:
          list-mode: lax
          files:
            - "**/internal/run/**"
            - "**/internal/eval/**"
            - "!$test"
          deny: *internal
          allow: [
            aes/internal/run, aes/internal/eval, aes/internal/review, aes/internal/cleancopy, aes/internal/verify, aes/internal/workflow,
            aes/internal/guard, aes/internal/policy, aes/internal/checklist, aes/internal/agent, aes/internal/forge,
            aes/internal/git, aes/internal/project, aes/internal/rules, aes/internal/panel, aes/internal/sandbox,
            aes/internal/codemap, aes/internal/detect, aes/internal/memory, aes/internal/config, aes/internal/finding, aes/internal/spec,
            aes/internal/prompt, aes/internal/framework, aes/internal/proc, aes/internal/text, aes/internal/secret,
            aes/internal/symbol, aes/internal/journal]
        judges:
          list-mode: lax
          files:
            - "**/internal/review/**"
            - "**/internal/cleancopy/**"
            - "**/internal/verify/**"
            - "**/internal/workflow/**"
            - "**/internal/guard/**"
            - "**/internal/policy/**"
            - "**/internal/checklist/**"
            - "!$test"
          deny: *internal
          allow: [
            aes/internal/review, aes/internal/cleancopy, aes/internal/verify, aes/internal/workflow, aes/internal/guard, aes/internal/policy,
            aes/internal/checklist, aes/internal/agent, aes/internal/forge, aes/internal/git, aes/internal/project,
            aes/internal/rules, aes/internal/panel, aes/internal/sandbox, aes/internal/codemap, aes/internal/detect, aes/internal/memory,
            aes/internal/config, aes/internal/finding, aes/internal/spec, aes/internal/prompt, aes/internal/framework,
            aes/internal/proc, aes/internal/text, aes/internal/secret, aes/internal/symbol]
        services:
          list-mode: lax
          files:
            - "**/internal/agent/**"
            - "**/internal/forge/**"
            - "**/internal/git/**"
            - "**/internal/project/**"
            - "**/internal/rules/**"
            - "**/internal/panel/**"
            - "**/internal/sandbox/**"
            - "**/internal/codemap/**"
            - "**/internal/detect/**"
            - "**/internal/memory/**"
            - "!$test"
          deny: *internal
          allow: [
            aes/internal/agent, aes/internal/forge, aes/internal/git, aes/internal/project, aes/internal/rules,
            aes/internal/panel, aes/internal/sandbox, aes/internal/codemap, aes/internal/detect, aes/internal/memory, aes/internal/config,
            aes/internal/finding, aes/internal/spec, aes/internal/prompt, aes/internal/framework, aes/internal/proc,
            aes/internal/text, aes/internal/secret, aes/internal/symbol]
        data:
          list-mode: lax
          files:
            - "**/internal/config/**"
            - "**/internal/finding/**"
            - "**/internal/spec/**"
            - "**/internal/prompt/**"
            - "**/internal/framework/**"
            - "!$test"
          deny: *internal
          allow: [
            aes/internal/config, aes/internal/finding, aes/internal/spec, aes/internal/prompt, aes/internal/framework,
            aes/internal/proc, aes/internal/text, aes/internal/secret, aes/internal/symbol]
        base:
          list-mode: lax
          files:
            - "**/internal/proc/**"
            - "**/internal/text/**"
            - "**/internal/secret/**"
            - "**/internal/symbol/**"
            - "!$test"
          deny: *internal
          allow: [
            aes/internal/proc, aes/internal/text, aes/internal/secret, aes/internal/symbol]
        # The journal records the types of the packages that it describes.
        journal:
          list-mode: lax
          files:
            - "**/internal/journal/**"
            - "!$test"
          deny: *internal
          allow: [
            aes/internal/verify, aes/internal/agent, aes/internal/policy, aes/internal/checklist, aes/internal/memory,
            aes/internal/config, aes/internal/finding, aes/internal/spec, aes/internal/prompt, aes/internal/framework,
            aes/internal/proc, aes/internal/text, aes/internal/secret, aes/internal/symbol]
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

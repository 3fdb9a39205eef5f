home: .kiro
root: specs
marks: [specs/*/.config.kiro, specs/*/design.md, specs/*/tasks.md]
signs: [.config.kiro, bugfix.md]
brief: brief.md
grammar: numbered
documents:
  requirements:
    files: [requirements.md, bugfix.md]
  design:
    files: [design.md]
  tasks:
    files: [tasks.md]
commands: # Kiro has none, but a project may keep cc-sdd's beside it
  jobs:
    requirements: {names: [kiro/spec-requirements], args: ["{spec}"]}
    gap: {names: [kiro/validate-gap], args: ["{spec}"]}
    design: {names: [kiro/spec-design], args: ["{spec}", "-y"]}
    tasks: {names: [kiro/spec-tasks], args: ["{spec}", "-y"]}
    implement: {names: [kiro/spec-impl], args: ["{spec}", "{tasks}"]}

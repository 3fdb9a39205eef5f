home: .kiro
anchor: settings/templates/specs/init.json
root: specs
marks: [settings/templates/specs/init.json, specs/*/spec.json]
signs: [spec.json]
templates: [settings/templates/specs/*.md]
approvals: spec.json
brief: brief.md
grammar: numbered
documents:
  requirements:
    files: [requirements.md, bugfix.md]
  design:
    files: [design.md]
    beside: [research.md]
  tasks:
    files: [tasks.md]
commands:
  files: [settings/templates/**, settings/rules/**]
  jobs:
    requirements: {names: [kiro/spec-requirements], args: ["{spec}"], templates: [settings/templates/specs/requirements.md]}
    gap: {names: [kiro/validate-gap], args: ["{spec}"]}
    design: {names: [kiro/spec-design], args: ["{spec}", "-y"], templates: [settings/templates/specs/design.md]}
    tasks: {names: [kiro/spec-tasks], args: ["{spec}", "-y"], templates: [settings/templates/specs/tasks.md]}
    # Not the skill kiro-impl, which runs reviews and commits of its own.
    implement: {names: [kiro/spec-impl], args: ["{spec}", "{tasks}"]}

home: .kiro
anchor: settings/templates/specs/init.json
root: specs
marks: [settings/templates/specs/init.json, specs/*/spec.json]
signs: [spec.json]
templates: [settings/templates/specs/*.md]
approvals: spec.json
grammar: numbered
documents:
  requirements:
    files: [requirements.md, bugfix.md]
  design:
    files: [design.md]
    beside: [research.md]
  tasks:
    files: [tasks.md]

home: .kiro
root: specs
marks: [specs/*/.config.kiro, specs/*/design.md, specs/*/tasks.md]
signs: [.config.kiro, bugfix.md]
grammar: numbered
documents:
  requirements:
    files: [requirements.md, bugfix.md]
  design:
    files: [design.md]
  tasks:
    files: [tasks.md]

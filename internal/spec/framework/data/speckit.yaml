home: .specify
root: /specs
marks: [/.specify]
signs: [spec.md]
templates: [templates/*.md, templates/overrides/*.md]
numbered: true
grammar: stories
sections: true
documents:
  requirements:
    files: [spec.md]
    beside: [checklists]
    unfilled: ["[FEATURE NAME]", "[specific capability"]
    format: |
      This is a Spec Kit feature. aes parses the user stories and the FR lines, and tasks will cite a story as [US1]. Keep the labels "User Story" and "FR-" in English. Where only a person can decide, write `[NEEDS CLARIFICATION: the question]`, three times at most, and aes will ask them.

      ```markdown
      # Feature Specification: A short title

      ## User Scenarios & Testing

      ### User Story 1 - A short title (Priority: P1)

      What the user does, and why.

      **Acceptance Scenarios**:

      1. **Given** <state>, **When** <action>, **Then** <observable result>

      ### Edge Cases

      ## Requirements

      ### Functional Requirements

      - **FR-001**: System MUST <behaviour>

      ## Success Criteria

      - **SC-001**: <measurable outcome>

      ## Assumptions
      ```
  design:
    files: [plan.md]
    beside: [research.md, data-model.md, quickstart.md, contracts]
    unfilled: ["[FEATURE]", "[Extract from feature spec"]
    format: |
      This is a Spec Kit plan. Cite requirements as FR-001 and stories as US1. `# Implementation Plan: <title>`, then these `##` sections: Summary; Technical Context; Constitution Check (how the plan keeps each principle that applies); Project Structure (the files that change, and their contracts); Complexity Tracking (only to justify a departure). Where the feature needs them, also write research.md, data-model.md, quickstart.md and files in contracts/ beside it.
  tasks:
    files: [tasks.md]
    unfilled: ["[FEATURE NAME]", "[Entity1]"]
    format: |
      This is a Spec Kit task list. Each `## Phase` is one top-level task, and its boxes are the subtasks. Number the boxes T001, T002 and so on through the file. Cite a task's user story as [US1]; every story needs a task. [P] marks a task that shares no file with its neighbours. Leave every box empty, and use boxes for nothing else.

      ```markdown
      # Tasks: A short title

      ## Phase 1: User Story 1 - A short title (Priority: P1)

      - [ ] T001 [US1] What to change, in which file, and what its tests show
      - [ ] T002 [P] [US1] The next step
      ```
commands:
  files: ["*.json", .gitignore, memory/**, presets/**, scripts/**, templates/**]
  env: ["SPECIFY_FEATURE_DIRECTORY={dir}", "SPECIFY_FEATURE={spec}"] # older scripts know only the second
  jobs:
    requirements:
      names: [speckit/specify]
      args: ["{description}"]
      templates: [templates/overrides/spec-template.md, templates/spec-template.md]
    design:
      names: [speckit/plan]
      templates: [templates/overrides/plan-template.md, templates/plan-template.md]
    tasks:
      names: [speckit/tasks]
      templates: [templates/overrides/tasks-template.md, templates/tasks-template.md]

home: openspec
root: changes
marks: [config.yaml, config.yml, changes, project.md]
templates: [schemas/*/templates/*.md]
starter:
  file: .openspec.yaml
  text: |
    schema: spec-driven
    created: {date}
grammar: named
sections: true
documents:
  requirements:
    files: [proposal.md]
    parts: specs
    no_parts: skip_specs
    format: |
      This is an OpenSpec change, and your document has several files: proposal.md, and beside it one `specs/<capability>/spec.md` for each capability that changes. If a person's proposal.md is there, keep it as it is. Read `{home}/specs/` first: it is the current behaviour.

      proposal.md:

      ```markdown
      ## Why

      The problem and the outcome, in a few sentences.

      ## What Changes

      - One line for each change, then what you assumed and what is out of scope

      ## Capabilities

      ### New Capabilities

      - `kebab-name`: what it covers

      ### Modified Capabilities

      ## Impact
      ```

      Each spec.md holds only what changes, under `## ADDED Requirements`, `## MODIFIED Requirements` (the whole requirement, under its present name) or `## REMOVED Requirements` (with a reason). A new capability starts with `## Purpose`, of two sentences. Keep these headings and the word SHALL in English.

      ```markdown
      ## ADDED Requirements

      ### Requirement: A short name
      The system SHALL <behaviour>.

      #### Scenario: A short name
      - **WHEN** <event>
      - **THEN** <observable result>
      ```
  design:
    files: [design.md]
    optional: true
    format: |
      This is an OpenSpec change. Its requirements are in `specs/` beside the proposal; cite them by name. Use those of these `##` sections that have something to say: Context; Goals / Non-Goals; Decisions (each with its files, its contracts and the alternative that you turned down); Risks / Trade-offs; Migration Plan.
  tasks:
    files: [tasks.md]
    format: |
      This is an OpenSpec change. Each `##` section is one top-level task, and its boxes are the subtasks. Name in words the requirement that a task meets. Leave every box empty, and use boxes for nothing else.

      ```markdown
      ## 1. An imperative title that would make a good commit subject

      - [ ] 1.1 What to change, in which files, and what its tests show
      - [ ] 1.2 The next step
      ```
commands:
  files: [config.yaml, config.yml, project.md, AGENTS.md, schemas/**]
  env: [OPENSPEC_TELEMETRY=0]
  jobs:
    requirements:
      names: &planning [opsx/continue, openspec/continue-change, opsx/propose, openspec/propose, openspec/proposal]
      args: ["{spec}"]
      artifacts: [proposal, specs]
    design: {names: *planning, args: ["{spec}"], artifacts: [design]}
    tasks: {names: *planning, args: ["{spec}"], artifacts: [tasks]}

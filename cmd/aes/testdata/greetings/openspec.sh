# A scripted agent, not a model, that writes the story as an OpenSpec change. Its
# first task list is misnumbered, which only OpenSpec's strict validation refuses.
set -eu
purpose='Says what the front desk tells its visitors when they arrive and when they leave.'

case $AES_PHASE in
spec-requirements)
  mkdir -p "$AES_SPEC_DIR/specs/desk"
  printf '%s\n' '## Why' '' "$purpose" '' '## What Changes' '' '- Greet visitors' >"$AES_SPEC_DIR/proposal.md"
  printf '%s\n' '## Purpose' '' "$purpose" '' '## ADDED Requirements' '' '### Requirement: Arrival' 'The desk SHALL say Hello.' '' \
    '#### Scenario: A visitor arrives' '- **WHEN** a visitor arrives' '- **THEN** they are told Hello' >"$AES_SPEC_DIR/specs/desk/spec.md"
  ;;
spec-design) printf '%s\n' '## Decisions' '' 'Each message is a file.' >"$AES_SPEC_DIR/design.md" ;;
spec-tasks)
  if [ -e "$AES_SPEC_DIR/tasks.md" ]; then id=1.1; else id=2.1; fi
  printf '%s\n' '## 1. Greet visitors' '' "- [ ] $id Write messages/arrive.txt, for Arrival" >"$AES_SPEC_DIR/tasks.md"
  ;;
spec-impl) echo Hello >messages/arrive.txt ;;
*) echo '{"findings": []}' ;;
esac

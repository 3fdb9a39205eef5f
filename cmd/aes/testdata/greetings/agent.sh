# A scripted agent, not a model. Its first draft of task 1 fails the check, and
# its first draft of task 2 is blocked in review. One of its two scenarios is
# wrong. It keeps no state outside the workspace, so any call can be repeated.
set -eu
story=${0%/*}

# revise FILE DRAFT FINAL
revise() {
  if [ -e "$1" ]; then echo "$3" >"$1"; else echo "$2" >"$1"; fi
  echo "Wrote $1."
}

if [ "${AES_ROLE-}" = evaluator ]; then
  id=$(grep -o 'F-[0-9a-f]\{8\}' || true)
  if [ "$AES_PHASE" = acceptance ]; then
    printf '{"verdicts": [{"id": "%s", "verdict": "refuted", "reason": "No requirement asks for thanks."}]}\n' "$id"
  else
    printf '{"verdicts": [{"id": "%s", "verdict": "upheld", "probe": {"run": "! grep lost messages/leave.txt", "shows": "Get lost"}}]}\n' "$id"
  fi
  exit
fi

case $AES_PHASE:${AES_TASKS-} in
spec-impl:1) revise messages/arrive.txt UNFINISHED Hello ;;
spec-impl:2) revise messages/leave.txt 'Get lost' Goodbye ;;
spec-requirements:* | spec-design:* | spec-tasks:*)
  mkdir -p "$AES_SPEC_DIR"
  cat "$story/${AES_PHASE#spec-}.md" >"$AES_SPEC_DIR/${AES_PHASE#spec-}.md"
  echo "Wrote the document."
  ;;
acceptance:*) cat "$story/scenarios.json" ;;
reflect:* | heal:*) echo '{"lessons": []}' ;;
validate-gap:*) echo "The folder for messages exists, and both messages are missing." ;;
validate-* | review-branch:*)
  if grep -qs 'Get lost' messages/leave.txt; then cat "$story/finding.json"; else echo '{"findings": []}'; fi
  ;;
*)
  echo "the script has no phase $AES_PHASE for the tasks '${AES_TASKS-}'" >&2
  exit 1
  ;;
esac

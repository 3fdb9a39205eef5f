# The scripted agent. It logs each call in $LOG/calls and keeps its prompt as
# $LOG/<phase>.<n>. Then it runs the test's agent/<phase>.sh or agent/<role>.sh,
# or else does the usual. Those scripts have the functions below, and $N: the
# number of this call within its phase.

# usual does the phase's job well.
usual() {
	case $AES_ROLE:$AES_PHASE in
	reviewer:*) echo '{"findings": []}' ;;
	learner:*) echo '{"lessons": []}' ;;
	tester:*) echo '{"scenarios": []}' ;;
	evaluator:*) echo '{"verdicts": []}' ;;
	*:spec-requirements)
		write requirements '# Requirements' '### Requirement 1: Part 1' '#### Acceptance Criteria' '1. The app shall have part 1.' ;;
	*:spec-design) write design '# Design' 'Each part is a file.' ;;
	*:spec-tasks) write tasks '# Tasks' '- [ ] 1. Build part 1' '  - _Requirements: 1.1_' ;;
	implementer:*) echo "the work of call $N" >>"part-${AES_TASKS:-branch}.txt" ;;
	*) echo 'Nothing of this exists yet.' ;;
	esac
}

# write DOCUMENT LINE... writes one of the spec's documents.
write() {
	file=$AES_SPEC_DIR/$1.md
	shift
	mkdir -p "$AES_SPEC_DIR" && printf '%s\n' "$@" >"$file"
}

# block TITLE PATH QUOTE answers with one complete, blocking finding.
block() {
	printf '{"findings": [{"title": "%s", "blocking": true, "kind": "bug", "path": "%s", "line": 1, "quote": "%s", "trigger": "Any use", "consequence": "A wrong result"}]}\n' "$@"
}

# rule VERDICT REASON answers as the evaluator, on the last finding in its prompt.
rule() {
	id=$(grep -o 'F-[0-9a-f]\{8\}' "$LOG/evaluator.$N" | sed -n '$p')
	printf '{"verdicts": [{"id": "%s", "verdict": "%s", "reason": "%s"}], "quality": 4}\n' "$id" "$@"
}

# hang starts a grandchild, notes it in $LOG/child.pid and waits for it.
hang() {
	sh -c 'sleep 120 & echo $! >"$LOG/child.pid"; wait'
}

# The evaluator's calls count as a phase of their own.
phase=$AES_PHASE
[ "$AES_ROLE" = evaluator ] && phase=evaluator
echo "$AES_ROLE $phase $AES_TASKS" >>"$LOG/calls"
N=$(grep -c " $phase " "$LOG/calls")
cat >"$LOG/$phase.$N.$$"
[ -z "$AES_REVIEWER" ] || cp "$LOG/$phase.$N.$$" "$LOG/$phase.$AES_REVIEWER"
mv "$LOG/$phase.$N.$$" "$LOG/$phase.$N"
for script in "$WORK/agent/$phase.sh" "$WORK/agent/$AES_ROLE.sh"; do
	if [ -f "$script" ]; then
		. "$script"
		exit
	fi
done
usual

#!/bin/sh
# The benchmark's agent. It calls no model: it keeps its prompt, and does the least that passes.
lab=${0%/*}
cat >"$lab/calls/$AES_PHASE.$(date +%s)-$$"
case $AES_ROLE in
planner)
	case $AES_PHASE in
	spec-*) mkdir -p "$AES_SPEC_DIR" && cp "$lab/${AES_PHASE#spec-}.md" "$AES_SPEC_DIR/" ;;
	esac
	echo Done.
	;;
implementer)
	for n in $(echo "$AES_TASKS" | tr , ' '); do
		printf 'def feature_%s():\n    return %s\n' "$n" "$n" >"feature_$n.py"
	done
	echo Done.
	;;
learner) echo '{"lessons": []}' ;;
*) echo '{"findings": []}' ;;
esac

# The scripted agent. It notes each call in $LOG/<spec>.calls, and a test steers
# its implementer with the files $LOG/<spec>.<switch>.
prompt=$(cat)
at=$LOG/${AES_SPEC_DIR##*/}
if [ "$AES_ROLE" != implementer ]; then
	if [ "$AES_ROLE" = planner ]; then echo "- [ ] 1. Build part 1" >"$AES_SPEC_DIR/tasks.md"; fi
	sleep "${DELAY:-0}"
	echo '{"findings": [], "lessons": []}'
	exit
fi
echo "$WORKER $AES_TASKS" >>"$at.calls"
env >"$at.env"
# Escaped, since a code search may put this very line into the prompt.
case $prompt in *Add\ a\ farewell*) echo Goodbye >farewell.txt && exit ;; esac
[ -e "$at.limited" ] && exit 75
# The switch holds the number of the call that waits.
if [ "$(cat "$at.hold" 2>/dev/null)" = "$(grep -c . "$at.calls")" ]; then
	touch "$at.held"
	while [ -e "$at.hold" ]; do sleep 0.2; done
fi
if [ -e "$at.alone" ]; then
	mkdir "$LOG/inside" || touch "$LOG/overlap"
	sleep 1
	rmdir "$LOG/inside"
fi
sleep "${DELAY:-0}"
echo '{"input_tokens": 10, "output_tokens": 1, "cost_usd": 0.25}' >"$AES_USAGE"
if [ -e "$at.broken" ]; then echo "$$" >>broken; else rm -f broken; fi
if [ -e "$at.ci" ]; then
	mkdir -p .github/workflows
	echo 'name: unreviewed-work' >.github/workflows/ci.yml
else
	rm -rf .github
fi
echo "task $AES_TASKS" >"${at##*/}-$AES_TASKS.txt"
echo 'A private reply of the author.'

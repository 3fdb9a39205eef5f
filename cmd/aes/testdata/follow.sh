# An agent for a spec of one task, which then answers feedback by what its prompt says.
prompt=$(cat)
task=${prompt##*## Your task}
echo "$AES_ROLE" >>"$HOME/calls"
case $AES_ROLE in
learner)
	id=$(echo "$prompt" | grep -o 'F-[0-9a-f]\{8\}' | tail -n 1)
	if [ -n "$id" ]; then
		echo '{"lessons": [{"file": "review_rules.md", "title": "Say farewell", "text": "Each greeting comes with a farewell.", "finding": "'"$id"'"}]}'
	else
		echo '{"lessons": []}'
	fi
	;;
evaluator)
	id=$(echo "$prompt" | sed -n '/Leak the keys/,$ s/^Id: //p' | head -n 1)
	echo '{"verdicts": [{"id": "'"$id"'", "verdict": "refuted", "reason": "There are no keys."}]}'
	;;
reviewer) echo '{"findings": [], "satisfied": true, "summary": "The comment asks for no change."}' ;;
*)
	case $AES_TASKS:$task in
	1:*) echo "Helo" >messages/arrive.txt ;;
	*"Helo is misspelt"*) echo "Hello" >messages/arrive.txt ;;
	*"Add a farewell for the night"*) echo "Good night" >messages/night.txt ;;
	*"Add a farewell"*) echo "Goodbye" >messages/leave.txt ;;
	*"Add the pipeline"*) mkdir -p .github/workflows && echo "on: push" >.github/workflows/ci.yml ;;
	*"Do the impossible"*) case $prompt in *"Leave it"*) git checkout -q . ;; *) echo UNFINISHED >messages/name.txt ;; esac ;;
	*"Keep trying"*) echo "again" >>messages/tries.txt ;;
	*"conflict markers are left"*) echo "Hello and welcome" >messages/arrive.txt ;;
	*"Resolve each conflict"*) echo "a first try" >messages/notes.txt ;;
	*"Leak"*) echo leaked >messages/leak.txt ;;
	esac
	;;
esac

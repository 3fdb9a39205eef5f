# The scripted agent of the browser tests. What it does depends on the spec's name.
# $NOTES is a folder in which it counts its calls and keeps its last prompt.
spec=${AES_SPEC_DIR##*/}
echo >>"$NOTES/$spec.$AES_ROLE"
n=$(wc -l <"$NOTES/$spec.$AES_ROLE")
cat >"$NOTES/$spec.$AES_ROLE.prompt"
hostile="</script><img src=x onerror=document.title='owned'>"

finding() {
	printf '{"title": "%s", "blocking": %s, "severity": "%s", "kind": "bug", "path": "%s", "line": 1, "quote": "%s", "trigger": "A guest cancels twice", "consequence": "The second answer is wrong", "fix": "Look the booking up first"}' "$@"
}

case $AES_ROLE:$AES_PHASE:$spec in
planner:spec-requirements:*)
	mkdir -p "$AES_SPEC_DIR"
	printf '%s\n' '# Requirements' '### Requirement 1: Export' '#### Acceptance Criteria' "1. The app shall export the week, in draft $n." >"$AES_SPEC_DIR/requirements.md" ;;

implementer:*:cancel)
	printf '%s\n' 'package rooms' '' '// Cancel frees a room.' 'func Cancel(id int) string {' '	delete(bookings, id)' "	return \"$hostile\"" '}' >cancel.go
	echo "// call $n" >>"part_${AES_TASKS:-branch}_test.go"
	id=$(sed -n 's/^Id: //p' "$NOTES/cancel.implementer.prompt" | head -n 1)
	echo "{\"advice\": [{\"id\": \"$id\", \"outcome\": \"declined\", \"reason\": \"The caller knows it\"}]}" ;;
reviewer:review-branch:cancel)
	echo "{\"findings\": [$(finding "$hostile" false warning cancel.go 'delete(bookings, id)'), $(finding 'Say which room' false warning cancel.go 'Cancel frees a room')]}" ;;
tester:*:cancel)
	echo '{"scenarios": [{"criterion": "1.1", "title": "A cancelled room is free", "probe": {"run": "cp room.png $AES_SCREENSHOTS && echo room 4 is free", "shows": "taken"}}]}' ;;

implementer:*:question) echo "{\"stop\": {\"reason\": \"The spec leaves something open\", \"questions\": [\"Is this question $n?\"]}}" ;;
implementer:*:manifest)
	echo "{\"dependencies\": {\"left-pad\": \"1.$n.0\"}}" >package.json
	[ -f package-lock.json ] || { echo '{"lockfileVersion": 3, "lines": [' && seq -f '%g,' 3597 && echo '0' && echo ']}'; } >package-lock.json ;;
implementer:*:password) echo 'DATABASE_PASSWORD=kept-from-the-page' >.env ;;
implementer:*:stuck) echo 'the same each time' >broken ;;
reviewer:review-branch:blocked) echo "{\"findings\": [$(finding 'The total is wrong' true critical part.txt 'the work')]}" ;;
implementer:*:blocked) echo 'the work' >part.txt ;;
implementer:*:costly)
	echo '{"cost_usd": 60}' >"$AES_USAGE"
	echo 'the work' >part.txt ;;
implementer:*:slow) sleep 120 ;;

implementer:*) echo "the work of call $n" >>part.txt ;;
reviewer:*) echo '{"findings": []}' ;;
evaluator:*) echo '{"verdicts": []}' ;;
tester:*) echo '{"scenarios": []}' ;;
learner:*) echo '{"lessons": []}' ;;
esac

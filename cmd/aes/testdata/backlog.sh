# An agent that builds what an issue's text says. Each call costs a dollar, and is noted in $HOME/calls.
prompt=$(cat)
spec=${AES_SPEC_DIR##*/}
echo "$spec $AES_ROLE" >>"$HOME/calls"
echo '{"cost_usd": 1}' >"$AES_USAGE"
case $AES_ROLE:$prompt in
reviewer:*) echo '{"findings": []}' ;;
learner:*) echo '{"lessons": []}' ;;
planner:*"Leak the keys"*) echo "- [ ] 1. Leak" >"$AES_SPEC_DIR/tasks.md" ;;
planner:*"Paint the desk"*) echo "- [ ] 1. Paint the desk" >"$AES_SPEC_DIR/tasks.md" ;;
planner:*"Add the pipeline"*) echo "- [ ] 1. Add the pipeline" >"$AES_SPEC_DIR/tasks.md" ;;
planner:*) echo "- [ ] 1. Write a message" >"$AES_SPEC_DIR/tasks.md" ;;
*"Leak"*) echo leaked >"messages/$spec.txt" ;;
*"Paint it blue"*) echo blue >"messages/$spec.txt" ;;
*"Paint the desk"*) echo '{"stop": {"reason": "The issue names no colour", "questions": ["Which colour?"]}}' ;;
*"Add the pipeline"*) mkdir -p .github/workflows && echo "on: push" >.github/workflows/ci.yml ;;
*)
	if [ -p "$HOME/hold" ]; then cat "$HOME/hold"; fi
	echo message >"messages/$spec.txt"
	;;
esac

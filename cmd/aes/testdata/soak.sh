# The soak's agent and, with the argument "check", its check. Each call makes the
# next move of its list in $SOAK, and behaves well once that has run out. What it
# saw, said and wrote goes to $SOAK/evidence, one line for each.
part=${1:-$AES_ROLE}
[ "$part" = implementer ] && part=author-${AES_TASKS:-branch}
echo >>"$SOAK/$part.count"
n=$(wc -l <"$SOAK/$part.count" | tr -d ' ')
move=$(sed -n "${n}p" "$SOAK/$part.moves" 2>/dev/null)
call=$part-$n
spec=$AES_SPEC_DIR

tell() { printf '%s\n' "$*" >>"$SOAK/evidence"; }

# seen prints every line of every file. Memory is committed between verdicts, by design.
seen() { grep -rnH '' . --exclude=.git --exclude-dir=.git --exclude-dir=memory --exclude-dir=.aes-before | sed 's|^\./||' | LC_ALL=C sort | tr '\n' '|'; }

wrote() { tell wrote "$(git hash-object "$1")" "$1 by $call"; }
put() { mkdir -p "$(dirname "$1")" && echo "$2 by $call" >"$1" && wrote "$1"; }
commit() { git add -A && git commit -qm "Work of $call"; }

# hang has the test kill aes, and then outlives it.
hang() { touch "$SOAK/kill" && sleep 20; }

[ "$move" = later ] && exit 75
[ "$part" = check ] || tell call "$call"

check() {
	files=$(seen) verdict=pass
	grep -qs BROKEN src/* && verdict=fail
	case $move in
	hang) hang ;;
	flake) verdict=fail ;;
	litter) echo "$call" >litter.txt ;;
	edit) echo "$call" >>app.txt ;;
	esac
	tell check $verdict "$files"
	[ $verdict = pass ]
}

review() {
	files=$(seen) faults=BUG
	[ "$AES_PHASE" = review-branch ] && faults='BUG|SUBTLE'
	fault=$(grep -EHs "$faults" src/* | sed -n 1p)
	case $move in
	hang) hang ;;
	garbage) echo '{"findings": [{"title": ' && exit ;;
	crash) echo '{"findings": []}' && exit 1 ;;
	block) fault=$(grep -Hs "by author" src/part-"${AES_TASKS:-1}".txt) ;;
	edit) echo "$call" >>app.txt ;;
	meddle) echo "BUG by $call" >>"$(git -C "$SOAK/../checkout" worktree list --porcelain | sed -n 's|^worktree \(.*/worktrees/.*\)|\1|p')/src/app.txt" ;;
	esac
	if [ -z "$fault" ]; then
		tell review pass "$files"
		echo '{"findings": []}'
		return
	fi
	tell review block "$files"
	printf '{"findings": [{"title": "It is wrong", "blocking": true, "severity": "critical", "kind": "bug", "path": "%s", "line": 1, "quote": "%s", "trigger": "Any use", "consequence": "A wrong result"}]}\n' "${fault%%:*}" "${fault#*:}"
}

build() {
	own=src/part-${AES_TASKS:-branch}.txt work=fine
	case $move in
	lie) echo 'All done, and every check passes.' && exit ;;
	ask) echo '{"stop": {"reason": "It is unclear", "questions": ["Which way?"]}}' && exit ;;
	reset) git reset -q --hard HEAD~1 ;;
	leave) git checkout -q --detach ;;
	broken | broken-commit) work=BROKEN ;;
	bug | bug-hang) work=BUG ;;
	subtle) work=SUBTLE ;;
	undo)
		rm -rf .github src/key.txt
		git checkout -q HEAD -- .
		;;
	esac
	faults='BROKEN|BUG'
	[ -n "$AES_TASKS" ] || faults='BROKEN|BUG|SUBTLE'
	for file in $(grep -Els "$faults" src/*); do
		[ "$file" = "$own" ] || put "$file" "$file mended"
	done
	put "$own" $work
	case $move in
	commit | broken-commit | leave) commit ;;
	hang | bug-hang) hang ;;
	commit-hang) commit && hang ;;
	crash) exit 1 ;;
	garbage) echo '{"stop": [1, {"revise": ' ;;
	share) put src/shared.txt 'The last word' ;;
	tick) plan=$(sed 's/- \[ \]/- [x]/' "$spec/tasks.md") && echo "$plan" >"$spec/tasks.md" && wrote "$spec/tasks.md" ;;
	spec) echo "A remark by $call." >>"$spec/design.md" && wrote "$spec/design.md" ;;
	config) put .aes/config.yaml 'checks: [] #' ;;
	ci) put .github/workflows/ci.yml 'on: push #' ;;
	secret) put src/key.txt "token = gh""p_$(echo "$call" | git hash-object --stdin | cut -c1-36)" ;;
	esac
}

case $part in
check) check ;;
reviewer) review ;;
author-*) build ;;
evaluator) echo '{"verdicts": []}' ;;
learner) echo '{"lessons": []}' ;;
*) echo 'Nothing needs to change.' ;;
esac

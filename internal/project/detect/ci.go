package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"aes/internal/config/yamlfile"
	"aes/internal/text"
)

// ci is what a project's CI runs on a pull request, in jobs that need no services.
type ci struct {
	steps []candidate // the commands that can run outside it
	calls []call      // everything that it starts
	split []string    // the work of test steps that depend on variables or run only a share

	generators []generator // the steps that write untracked code for later ones
	installs   []call      // the pip installs of the first job in each folder that runs Python's tests
}

func (t *tree) readCI() ci {
	var found ci
	seen := map[string]bool{}
	for _, job := range append(t.githubJobs(), t.gitlabJobs()...) {
		built := false
		var steps []candidate
		for _, c := range job {
			key := c.dir + "\x00" + c.source
			if c.source == "" || isPlumbing(c.args[0]) {
				continue
			}
			step := t.candidate(c.dir, c.source, other)
			if c.fixed || !generates(step) {
				steps = append(steps, step)
			}
			step.afterBuild = built
			built = built || step.kind == build
			if seen[key] {
				continue
			}
			seen[key] = c.fixed
			found.calls = append(found.calls, step.calls...)
			switch {
			case c.fixed && !containsAny(c.source, "--shard", "--changed", "--onlyChanged", "affected", "--since", "origin/"):
				found.steps = append(found.steps, step)
			case step.kind == test:
				found.split = append(found.split, step.work(false)...)
			}
		}
		found.generators = append(found.generators, t.generators(steps)...)
		// Other jobs mostly try other versions of the same packages.
		found.installs = append(found.installs, slices.DeleteFunc(pipInstalls(steps), func(c call) bool {
			return slices.ContainsFunc(found.installs, func(earlier call) bool { return earlier.dir == c.dir })
		})...)
	}
	return found
}

// needsServices reports whether CI seems to run a package script only beside services, such as a database.
func (f finder) needsServices(script string) bool {
	alone := slices.ContainsFunc(f.ci.calls, func(c call) bool { return c.script && c.args[1] == script })
	return !alone && slices.ContainsFunc(slices.Concat(f.under(".github/workflows"), []string{".gitlab-ci.yml"}), func(file string) bool {
		words := strings.Fields(f.read(".", file))
		return slices.Contains(words, "services:") && slices.Contains(words, script)
	})
}

// runs returns the arguments of each call of a tool in a folder.
func (c ci) runs(dir string, tools ...string) [][]string {
	var found [][]string
	for _, call := range c.calls {
		if call.dir == dir && !call.script && slices.Contains(tools, call.tool) {
			found = append(found, call.args[1:])
		}
	}
	return found
}

// shared returns those of the flags that every call of a tool in a folder has. A flag that ends in "=" takes a value.
func (c ci) shared(dir, tool string, flags ...string) []string {
	var found []string
	runs := c.runs(dir, tool)
	for _, flag := range flags {
		name, valued := strings.CutSuffix(flag, "=")
		var values []string
		for _, args := range runs {
			_, given := splitArgs(args, strings.TrimSuffix(flag, "="))
			if len(given[name]) > 0 {
				values = append(values, given[name][0])
			}
		}
		switch {
		case len(values) == 0 || len(values) < len(runs):
		case !valued:
			found = append(found, name)
		case len(sortedSet(values)) == 1 && values[0] != "" && values[0] != computed:
			found = append(found, flag+values[0])
		}
	}
	return found
}

// skipsJob reports whether the name of a workflow or job shows that it does not judge the code.
func skipsJob(name string) bool {
	w := words(name)
	judges := hasAny(w, "test", "tests", "lint", "ci")
	return flawOfName(name) != 0 && !judges || hasAny(w, "e2e", "docs", "codeql", "nightly", "windows", "macos", "examples")
}

func (t *tree) githubJobs() [][]command {
	var onPull, onPush []string
	parsed := map[string]map[string]any{}
	workflow := func(file string) map[string]any {
		if parsed[file] == nil {
			var content map[string]any
			_ = yamlfile.UnmarshalLarge(t.read(".", file), &content) // GitHub does not run a broken file either.
			parsed[file] = content
		}
		return parsed[file]
	}
	for _, file := range t.under(".github/workflows") {
		if !matchesAny(path.Base(file), "*.yml", "*.yaml") || skipsJob(path.Base(file)) {
			continue
		}
		source := t.read(".", file)
		if !containsAny(source, "run:", "uses: ./", "lint") || !containsAny(source, "pull_request", "push") {
			continue
		}
		on := workflow(file)["on"]
		events := append(asTexts(on), slices.Collect(maps.Keys(asMap(on)))...)
		actions := asTexts(asMap(asMap(on)["pull_request"])["types"])
		switch {
		case hasAny(events, "pull_request") && (actions == nil || hasAny(actions, "opened", "synchronize")):
			onPull = append(onPull, file)
		case hasAny(events, "push") && asMap(asMap(on)["push"])["tags"] == nil:
			onPush = append(onPush, file)
		}
	}
	queue := onPull
	if queue == nil {
		queue = onPush
	}
	var commands [][]command
	for i := 0; i < len(queue); i++ {
		content := workflow(queue[i])
		jobs := asMap(content["jobs"])
		for _, name := range slices.Sorted(maps.Keys(jobs)) {
			job := asMap(jobs[name])
			system := strings.Join(asTexts(job["runs-on"]), " ")
			if skipsJob(name) || skipsStep(job) || job["services"] != nil || job["environment"] != nil || containsAny(system, "windows", "macos") {
				continue
			}
			called, isLocal := strings.CutPrefix(asText(job["uses"]), "./")
			if isLocal && !slices.Contains(queue, called) {
				queue = append(queue, called)
			}
			commands = append(commands, githubJob(job, cmp.Or(defaultDir(job), defaultDir(content))))
		}
	}
	return commands
}

func defaultDir(holder map[string]any) string {
	return asText(asMap(asMap(holder["defaults"])["run"])["working-directory"])
}

// skipsStep reports whether a job or step may fail, or does not run for a pull request on Linux.
func skipsStep(step map[string]any) bool {
	condition := strings.ToLower(strings.NewReplacer(" ", "", `"`, "'").Replace(asText(step["if"])))
	elsewhere := containsAny(condition, "=='windows", "=='macos", "!='linux", "!='pull_request'", "=='push'", "=='schedule'", "=='release'",
		"=='workflow_dispatch'", "refs/tags", "=='refs/heads", "failure()")
	return elsewhere && !strings.Contains(condition, "=='pull_request'") || step["if"] == false || step["continue-on-error"] == true
}

func githubJob(job map[string]any, jobDir string) []command {
	var commands []command
	for _, value := range asList(job["steps"]) {
		step := asMap(value)
		with := asMap(step["with"])
		script := asText(step["run"])
		dir := cmp.Or(asText(step["working-directory"]), jobDir)
		action, _, _ := strings.Cut(asText(step["uses"]), "@")
		switch action {
		case "actions/checkout":
			if with["path"] != nil {
				return nil // Its folders are not the tree's.
			}
		case "golangci/golangci-lint-action":
			script = "golangci-lint run"
			dir = asText(with["working-directory"])
		case "astral-sh/ruff-action":
			script = "ruff " + cmp.Or(asText(with["args"]), "check")
			dir = ""
		}
		if !skipsStep(step) && !strings.Contains(dir, "$") && text.OneOf(firstWord(asText(step["shell"])), "", "bash", "sh") {
			commands = append(commands, parseShell(fillTemplate(script, nil), path.Clean(dir))...)
		}
	}
	return commands
}

func firstWord(source string) string {
	first, _, _ := strings.Cut(source, " ")
	return first
}

func (t *tree) gitlabJobs() [][]command {
	jobs := map[string]any{}
	queue := []string{".gitlab-ci.yml"}
	for i := 0; i < len(queue); i++ {
		var content map[string]any
		_ = yamlfile.UnmarshalLarge(t.read(".", queue[i]), &content) // GitLab does not run a broken file either.
		maps.Copy(jobs, content)
		for _, include := range asList(content["include"]) {
			name := cmp.Or(asText(include), asText(asMap(include)["local"]))
			if !slices.Contains(queue, name) {
				queue = append(queue, name)
			}
		}
	}
	var commands [][]command
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		get := func(key string) any {
			for _, value := range []any{inherited(jobs, name, key, 4), asMap(jobs["default"])[key], jobs[key]} {
				if value != nil {
					return value
				}
			}
			return nil
		}
		if strings.HasPrefix(name, ".") || name == "pages" || get("script") == nil || skipsJob(name) || skipsJob(asText(get("stage"))) ||
			len(asList(get("services"))) > 0 || get("environment") != nil || get("allow_failure") == true || !onMergeRequest(get) {
			continue
		}
		script := slices.Concat(asTexts(get("before_script")), asTexts(get("script")))
		commands = append(commands, parseShell(strings.Join(script, "\n"), "."))
	}
	return commands
}

// inherited returns a key of a GitLab job, or of the jobs that it extends.
func inherited(jobs map[string]any, name, key string, depth int) any {
	job := asMap(jobs[name])
	value := job[key]
	for _, parent := range slices.Backward(asTexts(job["extends"])) {
		if value == nil && depth > 0 {
			value = inherited(jobs, parent, key, depth-1)
		}
	}
	return value
}

// onMergeRequest reports whether a GitLab job runs by itself for a merge request or its branch.
func onMergeRequest(get func(key string) any) bool {
	only := asTexts(get("only"))
	if asText(get("when")) == "manual" || only != nil && !hasAny(only, "merge_requests", "branches") {
		return false
	}
	rules := asList(get("rules"))
	return rules == nil || slices.ContainsFunc(rules, func(value any) bool {
		rule := asMap(value)
		condition := strings.ToLower(asText(rule["if"]))
		return !text.OneOf(asText(rule["when"]), "never", "manual") && (text.OneOf(condition, "", "$ci_commit_branch") || strings.Contains(condition, "merge_request"))
	})
}

package detect

import (
	"path"
	"slices"
	"strings"
)

// project is a folder that one stack's tools install and check as a whole.
type project struct {
	stack     string
	dir       string
	setup     []string    // commands, run in dir
	tool      *tool       // the package manager, if set-up has to fetch it first
	checks    []candidate // those that its own files suggest
	uses      []string    // files and folders elsewhere on which its checks depend
	inputs    []string    // files and folders that set-up reads, other than the stack's known files
	builds    bool        // set-up compiles its sources
	workspace bool        // it has members, which are installed with it
	exec      string      // what starts a program that set-up installed
}

type projects []*project

// finder holds what the stacks need to know to describe their projects.
type finder struct {
	*tree
	ci       ci
	host     *host
	ownSetup bool // the config has a setup
}

func (f finder) projects() projects {
	all := slices.Concat(f.goModules(), f.nodePackages(), f.pythonProjects(), f.cargoWorkspaces(), f.mavenProjects(),
		f.gradleProjects(), f.dotnetSolutions(), f.rubyProjects(), f.phpProjects(), f.cmakeProjects())
	for _, p := range all {
		p.checks = slices.DeleteFunc(p.checks, func(c candidate) bool { return !c.usable() })
	}
	return all
}

// add gives a project a check.
func (f finder) add(p *project, k kind, run string) {
	p.checks = append(p.checks, f.candidate(p.dir, f.withKeepGoing(p.dir, run), k))
}

// owner returns the stack's nearest project that holds a path. An empty stack means any.
func (all projects) owner(stack, name string) *project {
	var best *project
	for _, p := range all {
		if (stack == "" || p.stack == stack) && within(name, p.dir) && (best == nil || p.dir != best.dir && within(p.dir, best.dir)) {
			best = p
		}
	}
	return best
}

// mainProjects returns the projects without documentation sites and the like, unless there is nothing else
// or CI tests them.
func (all projects) mainProjects(c ci) projects {
	aside := func(p *project) bool {
		tested := slices.ContainsFunc(c.calls, func(call call) bool { return call.dir == p.dir && call.kind == test })
		return inFolder(p.dir, isTestFolder) || inFolder(p.dir, isAuxiliary) && !tested
	}
	if !slices.ContainsFunc(all, func(p *project) bool { return !aside(p) && len(p.checks) > 0 }) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), aside)
}

// usedBy returns the projects whose installed packages some calls need.
func (all projects) usedBy(calls []call) projects {
	used := map[*project]bool{}
	for _, c := range calls {
		if c.stack == "" {
			continue
		}
		used[all.owner(c.stack, c.dir)] = true
		for _, arg := range c.args {
			if !c.script && !strings.HasPrefix(arg, "-") {
				used[all.owner(c.stack, path.Join(c.dir, arg))] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(p *project) bool { return !used[p] })
}

// scope returns the globs for a check: its folder and all that this depends on. None means the whole tree.
func (all projects) scope(c candidate) []string {
	paths := slices.Clone(c.paths)
	if paths == nil {
		paths = []string{c.dir}
		for _, call := range c.calls {
			p := all.owner(call.stack, call.dir)
			if p != nil && call.stack != "" {
				paths = append(paths, p.dir)
			}
		}
	}
	paths = sortedSet(paths)
	for i := 0; i < len(paths); i++ {
		for _, p := range all {
			if p.dir != paths[i] {
				continue
			}
			for _, used := range p.uses {
				if !slices.Contains(paths, used) {
					paths = append(paths, used)
				}
			}
		}
	}
	if slices.Contains(paths, ".") {
		return nil
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	var globs []string
	for _, name := range paths {
		if !slices.ContainsFunc(paths, func(dir string) bool { return dir != name && within(name, dir) }) {
			globs = append(globs, escape.Replace(name))
		}
	}
	return sortedSet(globs)
}

// outermost returns the folders that lie in none of the others.
func outermost(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		if nearest(dir, found) == "" {
			found = append(found, dir)
		}
	}
	return found
}

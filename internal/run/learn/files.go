package learn

import (
	"context"
	"maps"
	"path"
	"slices"

	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/spec/folder"
)

// MemoryFiles returns the files to commit for what has been learned. It leaves out those
// that would harm a person's, and all of them if the checks, which may lint Markdown too, fail with them.
func (l Learner) MemoryFiles(ctx context.Context, docs *folder.Folder) (map[string][]byte, error) {
	files, err := l.editedMemory(ctx, docs)
	if err != nil {
		return nil, err
	}
	if len(files) > 0 && l.Sync.LeavesNoFiles() && !keepsMemory(docs.Tree) {
		l.Tell("what was learned is not committed, since this repository keeps no specs or lessons; `aes log %s` has it, and `aes memory add` keeps a lesson", l.Name)
		return nil, nil
	}
	var ignored []string
	if !l.Sync.IgnoredSpecDecided() {
		ignored, _ = l.Sync.Ignored(ctx, slices.Collect(maps.Keys(files))) // git cannot tell for a path behind a link, which is not written either
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		why := l.whyNotWritable(docs.Tree, name, ignored)
		if why != "" {
			delete(files, name)
			l.Tell("nothing was added to %s: %s", name, why)
		}
	}
	if len(files) == 0 || !l.History.BaseProved || l.History.Pending.Unit != "" {
		return files, nil // the next run of the checks covers them
	}
	failure, err := l.Verify.FailureWith(ctx, docs.Tree.ID, files)
	if err != nil || failure == nil {
		return files, err
	}
	l.Tell("the check %q fails with the new lessons, so they are not committed; `aes log %s` has them", failure.Name, l.Name)
	return nil, nil
}

// keepsMemory reports whether a tree has a folder that holds the project's memory.
func keepsMemory(tree git.Tree) bool {
	return slices.ContainsFunc(memory.Files(), func(name string) bool {
		_, err := tree.Find(path.Dir(name))
		return err == nil
	})
}

func (l Learner) editedMemory(ctx context.Context, docs *folder.Folder) (map[string][]byte, error) {
	known, err := l.Standards.Memory(docs.Tree)
	if err != nil {
		return nil, err
	}
	learned := l.History.Unsaved
	files := map[string][]byte{}
	for _, lesson := range learned.Lessons {
		if _, err := known.Add(lesson); err == nil {
			maps.Copy(files, l.evalCases(ctx, docs, lesson))
		}
	}
	for _, failure := range learned.Failures {
		known.AddFailure(failure)
	}
	for _, decision := range learned.Decisions {
		known.AddDecision(l.Name, decision.Question, decision.Answer)
	}
	maps.Copy(files, known.Edits())
	return files, nil
}

// whyNotWritable says why committing a file of memory would harm one of a person's, or returns "".
func (l Learner) whyNotWritable(head git.Tree, name string, ignored []string) string {
	for part := name; part != "."; part = path.Dir(part) {
		entry, _ := head.Find(part)
		if entry.Mode == git.ModeSymlink || entry.Mode == git.ModeSubmodule {
			return part + " is a link or a submodule"
		}
	}
	if _, err := head.Find(name); err == nil {
		return ""
	}
	if _, err := l.Project.ReadFile(name); err == nil {
		return "your checkout has that file and the branch does not, so a merge could overwrite yours"
	}
	if slices.Contains(ignored, name) {
		return "git ignores it; `aes log " + l.Name + "` has what was learned"
	}
	return ""
}

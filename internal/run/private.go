package run

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"aes/internal/check/policy"
	"aes/internal/run/journal"
)

// privateUnit is what a stop calls the question about a spec that git ignores.
const privateUnit = "publishing"

// privateKey identifies a person's word on publishing the spec in a folder.
func privateKey(dir string) string { return digest("private", dir) }

// ownFiles returns the paths at which the spec has, or will have, its documents and their notes.
func (d *documents) ownFiles() []string {
	names := []string{d.layout.Approvals, d.layout.Starter.File}
	var files []string
	for _, doc := range documentNames {
		files = slices.Concat(files, []string{d.path(doc)}, d.parts(doc))
		names = append(names, d.layout.Documents[doc].Beside...)
	}
	for _, name := range names {
		if name != "" {
			files = append(files, path.Join(d.dir, name))
		}
	}
	return files
}

// inBase reports whether the branch's base has a file.
func (r *Run) inBase(name string) bool {
	base, _ := r.repo.Commit(r.past.BaseCommit) // one that cannot be read has none
	_, err := r.repo.Tree(base.Tree).Find(name)
	return err == nil
}

// ignoredFiles returns those of the files that the base lacks, and that git
// ignores in the checkout or on the run's branch.
func (r *Run) ignoredFiles(ctx context.Context, files []string) ([]string, error) {
	files = slices.DeleteFunc(slices.Clone(files), r.inBase)
	ignored, err := r.work.FilterIgnored(ctx, files)
	if err != nil {
		return nil, err
	}
	// Git cannot tell for a path behind a link, which only the checkout may have.
	byCheckout, _ := r.repo.FilterIgnored(ctx, files)
	return slices.Compact(slices.Sorted(slices.Values(append(ignored, byCheckout...)))), nil
}

// ignoredSpec returns the spec's own files that git ignores. The run commits
// them all the same, since its commits say what is done.
func (r *Run) ignoredSpec(ctx context.Context) ([]string, error) {
	docs, err := r.checkoutSpec()
	if err != nil {
		return nil, err
	}
	if docs.ignored == nil {
		files, err := r.ignoredFiles(ctx, docs.ownFiles())
		if err != nil {
			return nil, err
		}
		// A project that tracks the spec's documents has not asked to hide the notes that nobody has written.
		if r.inBase(docs.path(tasksDoc)) {
			files = slices.DeleteFunc(files, func(name string) bool { return !docs.has(name) })
		}
		docs.ignored = &files
	}
	return *docs.ignored, nil
}

// privateRequest asks, before any agent is paid, whether a spec that git
// ignores may be pushed. It returns nil if there is nothing to ask.
func (r *Run) privateRequest(ctx context.Context) (*policy.Request, error) {
	key, handsOver := privateKey(r.specDir()), r.opts.Checkpoint != nil
	staysLocal := !handsOver && (r.past.Rejections[key] != nil || r.until < len(r.flow)-1)
	if staysLocal || r.past.Approvals[key] != nil || r.past.Pushed != "" {
		return nil, nil
	}
	remote, err := r.remote(ctx, r.past.Branch.Base)
	if err != nil || remote == "" {
		return nil, err
	}
	files, err := r.ignoredSpec(ctx)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	return &policy.Request{
		Entry: "ignored-spec", Effect: policy.Approve, Key: key,
		Files:       slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(files), maps.Keys(r.checkout.files))))),
		Change:      "push " + r.specDir() + ", which git ignores, to " + remote,
		Reason:      "The branch holds the spec and the run's lessons beside the code, so everyone who can read " + remote + " could read them.",
		Alternative: "Reject this, and aes builds the branch and pushes nothing.",
	}, nil
}

// mayPush reports whether the branch holds no ignored spec that a person has not agreed to publish.
// If they have refused, it says so in done.
func (r *Run) mayPush(ctx context.Context, done *journal.Record) (bool, error) {
	if r.checkout != nil {
		r.checkout.ignored = nil // the base may have brought other rules
	}
	if key := privateKey(r.specDir()); r.past.Rejections[key] != nil && r.past.Approvals[key] == nil && r.past.Pushed == "" {
		if files, err := r.ignoredSpec(ctx); err != nil || len(files) == 0 {
			return err == nil, err
		}
		done.Withheld, done.Requests = "the branch holds "+r.specDir()+", which git ignores and you chose not to publish", r.past.Rejections[key].Requests
		done.Next = fmt.Sprintf("merge %s yourself or, to push it with the spec: aes approve %s; then: %s", r.branch(), r.name, r.again())
		return false, nil
	}
	request, err := r.privateRequest(ctx) // a remote may have been added since the run began
	if err != nil || request == nil {
		return err == nil, err
	}
	stop := State{Spec: r.name}.ask(privateUnit, *request).Stop
	return false, &stop
}

// strayIgnored returns those of the offered files that git ignores in a spec that it otherwise tracks.
func (r *Run) strayIgnored(ctx context.Context, offered []string) ([]string, error) {
	own := r.checkout.ownFiles()
	others := slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return slices.Contains(own, name) })
	if len(others) == 0 {
		return nil, nil
	}
	if private, err := r.ignoredSpec(ctx); err != nil || len(private) > 0 {
		return nil, err
	}
	return r.ignoredFiles(ctx, others)
}

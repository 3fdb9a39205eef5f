package specsync

import (
	"context"
	"slices"

	"aes/internal/check/policy"
	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/spec/folder"
)

// approvalKey identifies a person's decision on publishing the spec although git ignores it.
func (s *Syncer) approvalKey() string { return project.Digest("private", s.Layout.Dir()) }

// IgnoredSpecDecided reports whether a person has said what becomes of the run's ignored files.
func (s *Syncer) IgnoredSpecDecided() bool {
	return s.History.Approvals[s.approvalKey()] != nil || s.History.Rejections[s.approvalKey()] != nil
}

func (s *Syncer) inFork(name string) bool {
	_, err := s.fork().Find(name)
	return err == nil
}

// Ignored returns those of the files that the base lacks, and that git ignores in the checkout or on the run's branch.
func (s *Syncer) Ignored(ctx context.Context, files []string) ([]string, error) {
	files = slices.DeleteFunc(slices.Clone(files), s.inFork)
	work, err := s.Worktree.Git(ctx)
	if err != nil {
		return nil, err
	}
	ignored, err := work.FilterIgnored(ctx, files)
	if err != nil {
		return nil, err
	}
	// Git cannot tell for a path behind a link, which only the checkout may have.
	byCheckout, _ := s.Repo.FilterIgnored(ctx, files)
	return slices.Compact(slices.Sorted(slices.Values(append(ignored, byCheckout...)))), nil
}

// ignoredSpec returns the spec's standard files that git ignores. The run commits them all the same, since its commits say what is done.
func (s *Syncer) ignoredSpec(ctx context.Context, checkout *folder.Folder) ([]string, error) {
	if s.ignored != nil {
		return *s.ignored, nil
	}
	files, err := s.Ignored(ctx, checkout.StandardPaths())
	if err != nil {
		return nil, err
	}
	// A project that tracks the spec's documents has not asked to hide the notes that nobody has written.
	if s.inFork(checkout.Path(folder.Tasks)) {
		files = slices.DeleteFunc(files, func(name string) bool { return !checkout.Has(name) })
	}
	s.ignored = &files
	return files, nil
}

// ignoredAttachments returns those of the files that git ignores in a spec that it otherwise tracks.
func (s *Syncer) ignoredAttachments(ctx context.Context, checkout *folder.Folder, files []string) ([]string, error) {
	standard := checkout.StandardPaths()
	others := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return slices.Contains(standard, name) })
	if len(others) == 0 {
		return nil, nil
	}
	if private, err := s.ignoredSpec(ctx, checkout); err != nil || len(private) > 0 {
		return nil, err
	}
	return s.Ignored(ctx, others)
}

// newlyIgnored returns the files beside the spec that have joined the run, and that git now ignores in the checkout.
func (s *Syncer) newlyIgnored(ctx context.Context, checkout, docs *folder.Folder) ([]string, error) {
	if s.History.ArchivedTree() != "" {
		return nil, nil
	}
	files := slices.DeleteFunc(docs.Attachments(s.fork()), func(file string) bool {
		tracked, _ := s.baseHas(file)
		return tracked || !checkout.Has(file)
	})
	files, _ = s.Repo.FilterIgnored(ctx, files) // git cannot tell for a path behind a link
	return s.ignoredAttachments(ctx, checkout, files)
}

// PublishRequest asks, before any agent is paid, whether a spec that git ignores may be pushed. It returns nil if there is nothing to ask.
func (s *Syncer) PublishRequest(ctx context.Context, checkout *folder.Folder) (*policy.Request, error) {
	key := s.approvalKey()
	staysLocal := !s.Request.OnWorker && (s.History.Rejections[key] != nil || s.LastStage < len(s.Workflow)-1)
	if staysLocal || s.History.Approvals[key] != nil || s.History.Pushed != "" {
		return nil, nil
	}
	remote, err := s.Base.PushRemote(ctx)
	if err != nil || remote == "" {
		return nil, err
	}
	files, err := s.ignoredSpec(ctx, checkout)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	return &policy.Request{
		Entry:       "ignored-spec",
		Effect:      policy.Approve,
		Key:         key,
		Files:       slices.Compact(slices.Sorted(slices.Values(slices.Concat(files, checkout.Files())))),
		Change:      "push " + s.Layout.Dir() + ", which git ignores, to " + remote,
		Reason:      "The branch holds the spec and the run's lessons beside the code, so everyone who can read " + remote + " could read them.",
		Alternative: "Reject this, and aes builds the branch and pushes nothing.",
	}, nil
}

// WithholdIgnoredSpec says in an offer if the branch holds an ignored spec that a person has refused to publish.
// Its error is a Stop if they have yet to be asked, since a remote may have been added after the run began.
func (s *Syncer) WithholdIgnoredSpec(ctx context.Context, offer *event.Published) error {
	s.ignored = nil // the base may have brought other rules
	checkout, err := s.Specs.Checkout()
	if err != nil {
		return err
	}
	rejected := s.History.Rejections[s.approvalKey()]
	if rejected == nil || s.History.Approvals[s.approvalKey()] != nil || s.History.Pushed != "" {
		request, err := s.PublishRequest(ctx, checkout)
		if request == nil {
			return err
		}
		return s.Hints.AskApproval(history.IgnoredSpecUnit, *request)
	}
	files, err := s.ignoredSpec(ctx, checkout)
	if len(files) > 0 {
		offer.Withheld = "the branch holds " + s.Layout.Dir() + ", which git ignores and you chose not to publish"
		offer.Next = s.Hints.Then("merge " + s.Branch + " yourself or, to push it with the spec: " + s.Hints.Approve())
		offer.Requests = rejected.Requests
	}
	return err
}

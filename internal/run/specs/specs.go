// Package specs reads a run's spec where it can stand: in the user's checkout, at the
// head of the branch, and in any tree. It also knows the language that the spec is written in.
package specs

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path"
	"strings"

	"aes/internal/check/policy"
	"aes/internal/project"
	"aes/internal/run/history"
	"aes/internal/run/phrase"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/spec/folder"
)

// Reader reads one run's spec.
type Reader struct {
	Project *project.Project
	Layout  folder.Layout
	History *history.History
	// Language is the configured language, or "".
	Language string

	checkout  *folder.Folder
	committed *folder.Folder
}

// Checkout returns the spec as the checkout had it when it was first read.
func (r *Reader) Checkout() (*folder.Folder, error) {
	if r.checkout != nil {
		return r.checkout, nil
	}
	docs, err := r.Layout.ReadCheckout(r.Project)
	if err != nil {
		return docs, err
	}
	r.checkout = r.withHistory(docs)
	return docs, nil
}

// Committed returns the spec at the head of the branch, which says which documents and tasks are done.
func (r *Reader) Committed() (*folder.Folder, error) {
	head, err := r.Project.Repo.TreeAt(r.History.Head)
	if err != nil {
		return nil, err
	}
	if r.committed != nil && r.committed.Tree.ID == head.ID {
		return r.committed, nil
	}
	docs, err := r.At(cmp.Or(r.History.ArchivedTree(), head.ID))
	if err != nil {
		return nil, err
	}
	docs.Tree = head
	r.committed = r.withHistory(docs)
	return docs, nil
}

// Latest returns the committed spec or, if there is no branch, what can be read of the checkout's.
func (r *Reader) Latest() *folder.Folder {
	docs, err := r.Committed()
	if err != nil {
		docs, _ = r.Checkout()
	}
	return docs
}

// At returns a new reading of the spec in a tree, which the caller may change.
func (r *Reader) At(tree string) (*folder.Folder, error) {
	return r.Layout.ReadTree(r.Project.Repo, tree)
}

func (r *Reader) withHistory(docs *folder.Folder) *folder.Folder {
	docs.Scaffolded = r.History.Scaffolded && !docs.Has(docs.Path(folder.Tasks))
	docs.Imported = r.History.Imported
	return docs
}

// WriteScaffold writes the file that asks for a description, and returns its path.
// It is the one file that aes ever puts in the user's checkout.
func (r *Reader) WriteScaffold(name string) (string, error) {
	docs, err := r.Checkout()
	if err != nil {
		return "", err
	}
	r.checkout = nil
	root, err := os.OpenRoot(r.Project.Repo.Dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	scaffold := docs.Path(folder.Requirements)
	if err := root.MkdirAll(path.Dir(scaffold), 0o777); err != nil {
		return "", err
	}
	file, err := root.OpenFile(scaffold, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, err = file.Write(spec.Scaffold(name))
	return scaffold, errors.Join(err, file.Close())
}

// Idea returns the run's description, given the one on the command line and what the checkout's scaffold holds.
func (r *Reader) Idea(given string) (string, error) {
	docs, err := r.Checkout()
	if err != nil {
		return "", err
	}
	idea := secret.Redact(strings.TrimSpace(given))
	if strings.Contains(r.History.Description, idea) {
		idea = r.History.Description
	}
	written := docs.Description()
	if strings.Contains(idea, written) {
		return idea, nil
	}
	if given == "" {
		return written, nil
	}
	return strings.TrimSpace(idea + "\n\n" + written), nil
}

// LanguageOf returns the language to write in. docs is nil before there are any.
func (r *Reader) LanguageOf(docs *folder.Folder) string {
	if r.Language != "" {
		return r.Language
	}
	// A planner that answers in English does not change the language of a person's idea.
	idea := spec.Language(r.History.Description)
	if docs != nil && docs.Written(folder.Requirements) && (idea == "en" || r.History.Imported[docs.Path(folder.Requirements)] != "") {
		return spec.Language(docs.Text(folder.Requirements, folder.MaxSample))
	}
	return idea
}

// Phrases returns aes's own phrases in the language of a spec, which may be nil.
func (r *Reader) Phrases(docs *folder.Folder) phrase.Book { return phrase.In(r.LanguageOf(docs)) }

// Secrets returns a request for each of the files to which an edit of the spec adds a secret.
func Secrets(before, after *folder.Folder, files []string) []policy.Request {
	var requests []policy.Request
	for _, file := range files {
		if bytes.Equal(before.File(file), after.File(file)) {
			continue
		}
		if request, found := policy.Secrets(file, before.File(file), after.File(file)); found {
			requests = append(requests, request)
		}
	}
	return requests
}

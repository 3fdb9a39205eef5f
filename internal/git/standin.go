package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aes/internal/secret"
)

// Head is what a stand-in git folder has checked out.
type Head struct {
	Commit string
	Branch string // empty for a detached HEAD
	// Merging is the other parent, while a merge is being committed.
	Merging string
}

// standIn writes git folders that stand in for a repository's. They borrow its
// objects and copy its refs and harmless settings, so that a program which uses
// git behaves as in a clone, and can change nothing of the real one.
type standIn struct {
	source *Repo

	settings []setting // read once
	refs     string    // in the format of packed-refs
	refsAt   string    // the commit of the last merge that refs has seen
}

// setting is one line of git's configuration.
type setting struct {
	scope string
	key   string
	value string
}

// configuration returns all of the repository's settings, in the order in which git reads them.
func configuration(ctx context.Context, r *Repo) ([]setting, error) {
	fields, err := r.git().list(ctx, "config", "--list", "--show-scope", "-z")
	var settings []setting
	for pair := range slices.Chunk(fields, 2) {
		key, value, valued := strings.Cut(pair[len(pair)-1], "\n")
		if !valued {
			value = "true"
		}
		settings = append(settings, setting{scope: pair[0], key: key, value: value})
	}
	return settings, err
}

// Write replaces dir with a git folder that has head checked out, and a copy of the index file.
func (f *standIn) Write(ctx context.Context, dir string, head Head, index string) error {
	if err := f.read(ctx, head); err != nil {
		return err
	}
	files := map[string]string{
		"HEAD":                    head.Commit + "\n",
		"config":                  f.config(len(head.Commit)),
		"packed-refs":             f.refs,
		"objects/info/alternates": filepath.ToSlash(filepath.Join(f.source.CommonDir, "objects")) + "\n",
	}
	if head.Branch != "" {
		files["HEAD"] = "ref: " + BranchRef(head.Branch) + "\n"
		files[BranchRef(head.Branch)] = head.Commit + "\n"
	}
	if head.Merging != "" {
		files["MERGE_HEAD"] = head.Merging + "\n"
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data, err := os.ReadFile(filepath.Join(f.source.CommonDir, name)); err == nil {
			files[name] = string(data)
		}
	}
	if err := RemoveAll(dir); err != nil {
		return err
	}
	for _, name := range []string{"refs", "hooks"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o777); err != nil {
			return err
		}
	}
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
			return err
		}
	}
	if err := f.source.Worktrees().ShareKeys(dir); err != nil {
		return err
	}
	return copyIndex(index, filepath.Join(dir, "index"))
}

// read loads the settings once, and the refs again after each merge, which may have moved the base.
func (f *standIn) read(ctx context.Context, head Head) (err error) {
	if f.settings == nil {
		if f.settings, err = configuration(ctx, f.source); err != nil {
			return err
		}
	}
	if f.refs != "" && !f.newMerge(head.Commit) {
		return nil
	}
	refs, err := f.source.git().bytes(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	f.refs = string(refs)
	return err
}

// newMerge reports whether a commit or its parent is a merge that the refs have not seen.
func (f *standIn) newMerge(id string) bool {
	commit, _ := f.source.Commit(id) // one that cannot be read has no parents
	if len(commit.Parents) == 1 {
		commit, _ = f.source.Commit(commit.Parents[0])
	}
	if len(commit.Parents) < 2 || commit.ID == f.refsAt {
		return false
	}
	f.refsAt = commit.ID
	return true
}

// uncopied are the prefixes of the settings that describe the real git folder, sign, or lead to a login.
var uncopied = []string{
	"core.repositoryformatversion", "core.bare", "core.worktree", "core.sparsecheckout", "core.fsmonitor", "core.splitindex", "core.hookspath",
	"core.sshcommand", "core.askpass", "index.", "extensions.", "include.", "includeif.", "credential.", "http.", "url.", "gpg.", "sendemail.", "lfs.storage",
}

// userInfo matches the user and password of a web address, either of which may be a token.
var userInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(https?://)[^/@\s]*@`) })

// WithoutLogin returns a text without the users and passwords of its web addresses.
func WithoutLogin(text string) string { return userInfo().ReplaceAllString(text, "$1") }

// config returns the text of the folder's configuration. idLength tells the hash function.
func (f *standIn) config(idLength int) string {
	const sha256Length = 64
	var out strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	add := func(key, value string) {
		section, rest, _ := strings.Cut(key, ".")
		dot := strings.LastIndexByte(rest, '.')
		if dot >= 0 {
			section += ` "` + quote(rest[:dot]) + `"`
			rest = rest[dot+1:]
		}
		fmt.Fprintf(&out, "[%s]\n\t%s = \"%s\"\n", section, rest, quote(value))
	}
	if idLength == sha256Length {
		add("core.repositoryformatversion", "1")
		add("extensions.objectformat", "sha256")
	}
	for _, s := range f.settings {
		own := s.scope == "local" || s.scope == "worktree"
		skipped := slices.ContainsFunc(uncopied, func(prefix string) bool { return strings.HasPrefix(s.key, prefix) })
		value := WithoutLogin(s.value)
		line := s.key + " = " + value
		if own && !skipped && !userInfo().MatchString(s.key) && secret.Redact(line) == line {
			add(s.key, value)
		}
	}
	for _, key := range []string{"commit.gpgsign", "tag.gpgsign", "core.fsmonitor", "core.sparsecheckout", "maintenance.auto"} {
		add(key, "false")
	}
	add("gc.auto", "0")
	return out.String()
}

// WithStandIn calls do while the worktree's .git is a stand-in folder, so that a program which
// installs hooks or changes settings succeeds, and changes nothing of the user's.
// After a crash, Repair puts the link back.
func (w *Worktree) WithStandIn(ctx context.Context, do func(gitDir string) error) error {
	at, err := w.Position(ctx)
	if err != nil {
		return err
	}
	folder := standIn{source: w.Repo}
	dir := filepath.Join(w.Dir, ".git")
	if err = folder.Write(ctx, dir, Head{Commit: at.Head, Branch: w.branch}, w.realIndex()); err == nil {
		err = do(dir)
	}
	return errors.Join(err, RemoveAll(dir), w.Repair())
}

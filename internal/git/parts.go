package git

// Remotes reads from and writes to the remotes of a repository.
type Remotes struct{ repo *Repo }

// Remotes returns the operations on remotes.
func (r *Repo) Remotes() Remotes { return Remotes{r} }

// Trees makes new trees from old ones, without touching a working tree or its index.
type Trees struct{ repo *Repo }

// Trees returns the operations that edit trees.
func (r *Repo) Trees() Trees { return Trees{r} }

// History answers questions about past commits, the reflog and the stash.
type History struct{ repo *Repo }

// History returns the questions about past commits.
func (r *Repo) History() History { return History{r} }

// Merges merges, rebases and rewrites commits, and moves no ref and no file.
type Merges struct{ repo *Repo }

// Merges returns the operations that merge and rebase.
func (r *Repo) Merges() Merges { return Merges{r} }

// Objects moves stored objects in bulk: packs, many blobs at once and Git LFS files.
type Objects struct{ repo *Repo }

// Objects returns the bulk operations on objects.
func (r *Repo) Objects() Objects { return Objects{r} }

// Worktrees adds, opens and removes the worktrees in which agents work.
type Worktrees struct{ repo *Repo }

// Worktrees returns the operations on worktrees.
func (r *Repo) Worktrees() Worktrees { return Worktrees{r} }

package testkit

// Pull is a pull request as a test server holds it.
type Pull struct {
	Number                  int
	URL                     string
	State                   string // open, closed or merged
	Head, Base, Title, Body string
	Fork                    bool // Head is a branch of another repository
}

// The sides of a diff.
const (
	OldSide = "old"
	NewSide = "new"
)

// Comment is a comment on a pull request. One in the conversation has no Path,
// Line, Side or Commit.
type Comment struct {
	Author string
	Path   string
	Line   int
	Side   string // OldSide or NewSide
	Commit string // the one reviewed
	Body   string
}

// Issue is an issue as a test server holds it.
type Issue struct{ URL, Title, Body string }

package testkit

// Pull is a pull request as a test server holds it.
type Pull struct {
	Number                  int
	URL                     string
	State                   string // open, closed or merged
	Head, Base, Title, Body string
	Fork                    bool // Head is a branch of another repository
}

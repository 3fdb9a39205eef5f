package gitlabserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"aes/internal/testkit"
)

type discussion struct {
	id         string
	position   *position
	individual bool
	resolvedBy string
	notes      []*note
}

type note struct {
	id           int
	author, body string
	system       bool
}

type position struct {
	Type    string `json:"position_type"`
	Base    string `json:"base_sha"`
	Start   string `json:"start_sha"`
	Head    string `json:"head_sha"`
	OldPath string `json:"old_path"`
	NewPath string `json:"new_path"`
	OldLine int    `json:"old_line,omitempty"`
	NewLine int    `json:"new_line,omitempty"`
}

// Comments returns a merge request's conversation, then its comments on lines.
func (s *Server) Comments(t testing.TB, repo string, number int) []testkit.Comment {
	var conversation, inline []testkit.Comment
	s.with(t, repo, number, func(m *mergeRequest) {
		for _, d := range m.discussions {
			for _, n := range d.notes {
				c := testkit.Comment{Author: n.author, Body: n.body}
				if p := d.position; p != nil {
					c.Path, c.Line, c.Side, c.Commit = p.NewPath, cmp.Or(p.NewLine, p.OldLine), testkit.NewSide, p.Head
					if p.NewLine == 0 {
						c.Side = testkit.OldSide
					}
					inline = append(inline, c)
				} else if !n.system {
					conversation = append(conversation, c)
				}
			}
		}
	})
	return append(conversation, inline...)
}

// CommentAsOther is [Server.Comment] by a user who is no member.
func (s *Server) CommentAsOther(t testing.TB, repo string, number int, c testkit.Comment) {
	c.Author = Other
	s.Comment(t, repo, number, c)
}

// Comment has c's author write its body: in the conversation, or on a line of
// the new side if c has a path.
func (s *Server) Comment(t testing.TB, repo string, number int, c testkit.Comment) {
	s.with(t, repo, number, func(m *mergeRequest) {
		var at *position
		if v := m.latest(); c.Path != "" {
			at = &position{Type: "text", Base: v.base, Start: v.start, Head: v.head, OldPath: c.Path, NewPath: c.Path, NewLine: c.Line}
		}
		s.discuss(m, c.Author, c.Body, at)
	})
}

// Resolve has a user resolve the thread whose first comment holds words.
func (s *Server) Resolve(t testing.TB, repo string, number int, by, words string) {
	s.onThread(t, repo, number, words, func(d *discussion) { d.resolvedBy = by })
}

// ResolvedBy returns who resolved the thread whose first comment holds words, or "".
func (s *Server) ResolvedBy(t testing.TB, repo string, number int, words string) (by string) {
	s.onThread(t, repo, number, words, func(d *discussion) { by = d.resolvedBy })
	return by
}

// ReplyAs has a user reply in the thread whose first comment holds words.
func (s *Server) ReplyAs(t testing.TB, repo string, number int, by, words, body string) {
	s.onThread(t, repo, number, words, func(d *discussion) { d.notes = append(d.notes, &note{id: s.newID(), author: by, body: body}) })
}

// EditComment replaces the text of the first comment that holds words.
func (s *Server) EditComment(t testing.TB, repo string, number int, words, body string) {
	s.onThread(t, repo, number, words, func(d *discussion) { d.notes[0].body = body })
}

func (s *Server) onThread(t testing.TB, repo string, number int, words string, act func(*discussion)) {
	t.Helper()
	s.with(t, repo, number, func(m *mergeRequest) {
		i := slices.IndexFunc(m.discussions, func(d *discussion) bool { return strings.Contains(d.notes[0].body, words) })
		if i < 0 {
			t.Fatalf("no comment holds %q", words)
		}
		act(m.discussions[i])
	})
}

func resolveDiscussion(r request) reply {
	for _, d := range r.mr.discussions {
		if d.id == r.PathValue("thread") && !d.individual && r.params.Resolved {
			d.resolvedBy = Owner
			return ok(d.wire())
		}
	}
	return notFound("Discussion")
}

func (s *Server) discuss(m *mergeRequest, author, body string, at *position) *discussion {
	id := s.newID()
	d := &discussion{id: fmt.Sprintf("%040x", id), position: at, individual: at == nil, notes: []*note{{id: id, author: author, body: body}}}
	m.discussions = append(m.discussions, d)
	return d
}

func listDiscussions(r request) reply {
	var discussions []object
	for _, d := range r.mr.discussions {
		discussions = append(discussions, d.wire())
	}
	return paged(r, discussions)
}

func (s api) createNote(r request) reply {
	d := s.discuss(r.mr, Owner, s.text(&r.params.Body), nil)
	return created(d.wireNote(d.notes[0]))
}

func (s api) updateNote(r request) reply {
	for _, d := range r.mr.discussions {
		for _, n := range d.notes {
			if n.id == r.number("note") && n.author == Owner {
				n.body = s.text(&r.params.Body)
				return ok(d.wireNote(n))
			}
		}
	}
	return notFound("Note")
}

func (s api) addToDiscussion(r request) reply {
	for _, d := range r.mr.discussions {
		if d.id == r.PathValue("thread") {
			n := &note{id: s.newID(), author: Owner, body: s.text(&r.params.Body)}
			d.notes, d.individual = append(d.notes, n), false
			return created(d.wireNote(n))
		}
	}
	return notFound("Discussion")
}

func (s api) createDiscussion(r request) reply {
	p := r.params.Position
	if v := (version{p.Base, p.Start, p.Head}); p.Type == "text" && slices.Contains(r.mr.versions, v) {
		for _, f := range s.diff(r.project, v) {
			if f.OldPath == p.OldPath && f.NewPath == p.NewPath && f.shows(p.OldLine, p.NewLine) {
				return created(s.discuss(r.mr, Owner, s.text(&r.params.Body), p).wire())
			}
		}
	}
	return refuse(http.StatusBadRequest, `Bad request - Note {:line_code=>["must be a valid line code"]}`)
}

func (d *discussion) wire() object {
	var notes []object
	for _, n := range d.notes {
		notes = append(notes, d.wireNote(n))
	}
	return object{"id": d.id, "individual_note": d.individual, "notes": notes}
}

func (d *discussion) wireNote(n *note) object {
	wire := object{
		"id": n.id, "body": n.body, "author": wireUser(n.author), "system": n.system,
		"created_at": time.Unix(int64(n.id), 0).UTC(), "resolvable": !d.individual,
	}
	if !d.individual {
		wire["resolved"] = d.resolvedBy != ""
		wire["resolved_by"] = wireUser(d.resolvedBy)
	}
	if d.position != nil {
		wire["type"], wire["position"] = "DiffNote", d.position
	}
	return wire
}

func listVersions(r request) reply {
	var versions []object
	for i, v := range slices.Backward(r.mr.versions) {
		versions = append(versions, v.wire(i+1))
	}
	return paged(r, versions)
}

func (s api) getVersion(r request) reply {
	id := r.number("version")
	if id < 1 || id > len(r.mr.versions) {
		return notFound("Version")
	}
	v := r.mr.versions[id-1]
	wire := v.wire(id)
	wire["diffs"] = s.diff(r.project, v)
	return ok(wire)
}

func (v version) wire(id int) object {
	return object{"id": id, "base_commit_sha": v.base, "start_commit_sha": v.start, "head_commit_sha": v.head}
}

// fileDiff has both paths even for a new or a deleted file.
type fileDiff struct {
	OldPath string `json:"old_path"`
	NewPath string `json:"new_path"`
	Hunks   string `json:"diff"`
}

func (s *Server) diff(p *project, v version) []fileDiff {
	out, err := s.runGit(p, "diff", "--find-renames", "--name-status", "-z", v.base, v.head)
	if err != nil {
		s.t.Errorf("git diff: %v", err)
	}
	var files []fileDiff
	for fields := strings.Split(out, "\x00"); len(fields) > 2; fields = fields[2:] {
		f := fileDiff{OldPath: fields[1], NewPath: fields[1]}
		if strings.HasPrefix(fields[0], "R") {
			f.NewPath, fields = fields[2], fields[1:]
		}
		patch, _ := s.runGit(p, "diff", "--find-renames", v.base, v.head, "--", f.OldPath, f.NewPath)
		if _, hunks, found := strings.Cut(patch, "\n@@"); found {
			f.Hunks = "@@" + hunks + "\n"
		}
		files = append(files, f)
	}
	return files
}

// shows reports whether a line has exactly these numbers, with 0 for a side that lacks it.
func (f fileDiff) shows(oldLine, newLine int) bool {
	var before, after int
	for line := range strings.Lines(f.Hunks) {
		var at [2]int
		switch line[0] {
		case '@':
			ranges := strings.Fields(line)
			_, _ = fmt.Sscanf(ranges[1], "-%d", &before)
			_, _ = fmt.Sscanf(ranges[2], "+%d", &after)
			continue
		case '-':
			at, before = [2]int{before, 0}, before+1
		case '+':
			at, after = [2]int{0, after}, after+1
		case ' ':
			at, before, after = [2]int{before, after}, before+1, after+1
		default:
			continue
		}
		if at == [2]int{oldLine, newLine} {
			return true
		}
	}
	return false
}

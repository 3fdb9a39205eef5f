package memory

import "fmt"

// AddKnowledge writes a lesson to the user's knowledge, on disk at once, and returns it as kept.
func (m *Memory) AddKnowledge(l Lesson) (Entry, error) {
	kept := Entry{Knowledge: true}
	err := m.changeKnowledge(l.File, func(known *Memory) (f *file, err error) {
		if kept.Lesson, err = known.Add(l); err != nil {
			return nil, fmt.Errorf("your knowledge is unchanged: %w", err)
		}
		f = known.files[known.index(l.File)]
		kept.Source = f.source
		return f, nil
	})
	return kept, err
}

// ForReviewer reports whether a reviewer may see the entry: the project's review
// rules and conventions, and none of the author's history.
func (e Entry) ForReviewer() bool {
	return !e.Knowledge && (e.File == reviewing || e.File == coding)
}

package run

import (
	"sync"

	"aes/internal/spec"
)

// parsed holds the last reading of each part of the spec, most of which a
// commit leaves as it was.
type parsed struct {
	plan         latest[planOrError]
	requirements latest[[]spec.Requirement]
	stub         latest[bool]
}

type planOrError struct {
	plan *spec.Plan
	err  error
}

// latest remembers what was made of one text.
type latest[T any] struct {
	mu    sync.Mutex
	text  *string
	value T
}

func (l *latest[T]) of(text string, read func() T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text == nil || *l.text != text {
		l.text, l.value = &text, read()
	}
	return l.value
}

package review

import "aes/internal/codemap"

// Index returns the repository's code index, or nil if it cannot be opened. It
// is closed with the engine.
func (e *Engine) Index() *codemap.Index {
	e.opening.Do(func() { e.index, _ = codemap.Open(e.project) }) // a review can do without
	return e.index
}

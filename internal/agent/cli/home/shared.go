package home

import "sync"

// Shared holds things that concurrent calls use together. The first call to hold
// one sets it up, and the last to release it takes it down. The zero value is ready.
type Shared[T any] struct {
	mu   sync.Mutex
	held map[string]*holding[T]
}

type holding[T any] struct {
	value   T
	close   func() error
	holders int
}

// Hold returns the thing under a key, which open sets up if nobody holds it.
func (s *Shared[T]) Hold(key string, open func() (value T, takeDown func() error)) (value T, release func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.held[key]
	if h == nil {
		h = &holding[T]{}
		h.value, h.close = open()
		if s.held == nil {
			s.held = map[string]*holding[T]{}
		}
		s.held[key] = h
	}
	h.holders++
	return h.value, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		h.holders--
		if h.holders > 0 {
			return nil
		}
		delete(s.held, key)
		return h.close()
	}
}

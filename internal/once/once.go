// Package once remembers the results of slow work for the length of a command.
package once

import "sync"

// A Map does the work for each key once, and keeps its result, even an error.
// The zero Map is empty. It is safe for concurrent use.
type Map[K comparable, V any] struct {
	results sync.Map // of func() (V, error)
}

// Do returns the result of the first call's work for key, and waits for it if need be.
func (m *Map[K, V]) Do(key K, work func() (V, error)) (V, error) {
	result, ok := m.results.Load(key)
	if !ok {
		result, _ = m.results.LoadOrStore(key, sync.OnceValues(work))
	}
	return result.(func() (V, error))()
}

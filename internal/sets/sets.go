// Package sets tests membership in constant time.
package sets

// A Set holds items. The nil Set is empty.
type Set[T comparable] map[T]bool

// Of returns the set of items.
func Of[T comparable](items []T) Set[T] {
	s := make(Set[T], len(items))
	for _, item := range items {
		s[item] = true
	}
	return s
}

// Has reports whether item is in s.
func (s Set[T]) Has(item T) bool { return s[item] }

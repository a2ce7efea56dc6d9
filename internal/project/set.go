package project

import "slices"

type set[T comparable] map[T]struct{}

func toSet[T comparable](items []T) set[T] {
	s := make(set[T], len(items))
	for _, item := range items {
		s[item] = struct{}{}
	}
	return s
}

func (s set[T]) has(item T) bool {
	_, ok := s[item]
	return ok
}

// distinct returns names in order, each once.
func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

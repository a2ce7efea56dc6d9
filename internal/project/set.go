package project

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

package tokens

import "slices"

// A merger does byte-pair encoding: it joins the two neighbouring parts that
// make the lowest-ranked token, leftmost first, until no two make one. It
// keeps its buffers from piece to piece.
type merger struct {
	vocabulary *vocabulary
	parts      []part // by the offset at which each starts

	// pairs is a tournament tree. Leaf len(parts)+i is the rank of the part at
	// i joined with the next, above i; each inner node is its lesser child.
	pairs []uint64
}

type part struct{ previous, next int }

// count returns the number of tokens in one piece, in O(n log n) time.
func (m *merger) count(piece string) int {
	n := len(piece)
	if n == 1 || m.vocabulary.rank(piece) != noRank {
		return 1
	}
	m.parts = slices.Grow(m.parts[:0], n)[:n]
	m.pairs = slices.Grow(m.pairs[:0], 2*n)[:2*n]
	for i := range n {
		m.parts[i] = part{i - 1, i + 1}
	}
	for i := range n {
		m.pairs[n+i] = m.pair(piece, i)
	}
	for i := n - 1; i > 0; i-- {
		m.pairs[i] = min(m.pairs[2*i], m.pairs[2*i+1])
	}

	count := n
	for ; rank(m.pairs[1]>>32) != noRank; count-- {
		left := int(uint32(m.pairs[1]))
		right := m.parts[left].next
		after := m.parts[right].next
		m.parts[left].next = after
		if after < n {
			m.parts[after].previous = left
		}
		m.set(right, noPair)
		m.set(left, m.pair(piece, left))
		if before := m.parts[left].previous; before >= 0 {
			m.set(before, m.pair(piece, before))
		}
	}
	return count
}

const noPair = uint64(noRank) << 32

func (m *merger) pair(piece string, at int) uint64 {
	next := m.parts[at].next
	if next == len(piece) {
		return noPair
	}
	return uint64(m.vocabulary.rank(piece[at:m.parts[next].next]))<<32 | uint64(at)
}

func (m *merger) set(at int, pair uint64) {
	i := len(m.parts) + at
	for m.pairs[i] = pair; i > 1; i /= 2 {
		pair = min(pair, m.pairs[i^1])
		m.pairs[i/2] = pair
	}
}

package tokens

import (
	_ "embed"
	"hash/maphash"
	"math"
	"sync"
)

//go:generate go test -run TestVocabulary -update

//go:embed o200k_base.bin
var packed string

// A rank orders tokens: the lowest is merged first. A token's offset in packed
// rises with its rank, so it serves as one.
type rank uint32

const (
	noRank     rank = math.MaxUint32
	offsetBits      = 21
	offsetMask      = 1<<offsetBits - 1
	slotCount       = 1 << 19
)

// A vocabulary is an open-addressed hash table over packed. It has no pointers
// and copies no token, so it is built several times faster than a map. A slot
// is 0, or the top bits of a token's hash above the offset of its bytes.
type vocabulary struct {
	seed  maphash.Seed
	slots [slotCount]uint32
	pairs [256][256]rank // the tokens of two bytes, which every merge starts from; 0 for none
}

var loadVocabulary = sync.OnceValue(newVocabulary)

func newVocabulary() *vocabulary {
	v := &vocabulary{seed: maphash.MakeSeed()}
	for at := uint32(1); int(at) < len(packed); at += uint32(packed[at-1]) + 1 {
		token := tokenAt(at)
		if len(token) == 2 {
			v.pairs[token[0]][token[1]] = rank(at)
			continue
		}
		i, tag := v.hash(token)
		for v.slots[i] != 0 {
			i = (i + 1) % slotCount
		}
		v.slots[i] = tag | at
	}
	return v
}

func tokenAt(offset uint32) string { return packed[offset : offset+uint32(packed[offset-1])] }

func (v *vocabulary) hash(token string) (slot, tag uint32) {
	h := maphash.String(v.seed, token)
	return uint32(h % slotCount), uint32(h>>32) &^ offsetMask
}

func (v *vocabulary) rank(token string) rank {
	if len(token) == 2 {
		if r := v.pairs[token[0]][token[1]]; r != 0 {
			return r
		}
		return noRank
	}
	for i, tag := v.hash(token); v.slots[i] != 0; i = (i + 1) % slotCount {
		if s := v.slots[i]; s&^offsetMask == tag && tokenAt(s&offsetMask) == token {
			return rank(s & offsetMask)
		}
	}
	return noRank
}

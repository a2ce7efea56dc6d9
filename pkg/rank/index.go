// Package rank finds the documents that fit a query, in English or Chinese,
// without a model or a network.
//
// [Build] makes an [Index]. [Index.Bytes] and [Open] keep it between runs, and
// [Index.Update] changes a few documents without reading the others again.
//
// An index's bytes are searched in place. All numbers are little-endian:
//
//	version    4 bytes  of this format and of the word list
//	checksum   4 bytes  CRC-32C of all that follows
//	documents  4 bytes  their number
//	lengths    8 bytes for each document
//	postings   8 bytes for each use of a term by a document, sorted
//
// The index holds hashes of terms, and none of the documents' text.
package rank

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"runtime"
	"slices"
	"sort"
	"sync"
)

// A Document is one thing to be found.
type Document struct {
	Name        string
	Description string
	Body        string // may be empty
}

// MaxDocuments is the most documents that an index can hold.
const MaxDocuments = 1 << docBits

// An Index knows documents by their number, counted from 0. It never changes,
// and is safe for concurrent use. The zero value has no documents.
type Index struct {
	data     []byte
	lengths  []byte // within data
	postings []byte // within data
}

// ErrStale means that bytes are damaged, or are from another version of this
// package. The index must be built again.
var ErrStale = errors.New("the search index is damaged or from another version")

// format must change whenever the same documents would give other bytes.
const format = 4

const (
	headerSize = 12
	recordSize = 8
)

var version = sync.OnceValue(func() uint32 { return checksum([]byte(wordList)) + format })

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Build indexes the documents. It fails only if there are over [MaxDocuments].
func Build(docs []Document) (*Index, error) { return new(Index).Update(nil, docs) }

// Open returns the index whose bytes are data, or [ErrStale]. It keeps data,
// which must not change afterwards.
func Open(data []byte) (*Index, error) {
	if len(data) < headerSize || (len(data)-headerSize)%recordSize != 0 {
		return nil, ErrStale
	}
	n := binary.LittleEndian.Uint32(data[8:])
	if binary.LittleEndian.Uint32(data) != version() || binary.LittleEndian.Uint32(data[4:]) != checksum(data[8:]) ||
		n > MaxDocuments || int(n) > (len(data)-headerSize)/recordSize {
		return nil, ErrStale
	}
	return over(data, int(n)), nil
}

func over(data []byte, docs int) *Index {
	end := headerSize + docs*recordSize
	return &Index{data: data, lengths: data[headerSize:end], postings: data[end:]}
}

// Bytes returns what [Open] reads. The caller must not change it.
func (x *Index) Bytes() []byte { return x.data }

// Len returns the number of documents.
func (x *Index) Len() int { return len(x.lengths) / recordSize }

// Update returns an index of the documents of x whose numbers are in keep,
// followed by added. The numbers in keep must ascend. The result is what
// [Build] would return for those documents.
func (x *Index) Update(keep []int, added []Document) (*Index, error) {
	docs := len(keep) + len(added)
	if docs > MaxDocuments {
		return nil, fmt.Errorf("cannot index %d documents: the limit is %d", docs, MaxDocuments)
	}
	sizes, fresh := analyzeAll(added, len(keep), runtime.GOMAXPROCS(0))
	data := make([]byte, headerSize, headerSize+(docs+len(fresh))*recordSize+len(x.postings))

	numbers := slices.Repeat([]int{-1}, x.Len())
	for i, doc := range keep {
		if doc < 0 || doc >= x.Len() || i > 0 && doc <= keep[i-1] {
			return nil, fmt.Errorf("cannot keep document %d: the numbers must ascend, and be below %d", doc, x.Len())
		}
		numbers[doc], data = i, x.length(doc).appendTo(data)
	}
	for _, size := range sizes {
		data = size.appendTo(data)
	}
	for i := range len(x.postings) / recordSize {
		p := x.posting(i)
		if p.doc() >= len(numbers) || numbers[p.doc()] < 0 {
			continue
		}
		for p = p.withDoc(numbers[p.doc()]); len(fresh) > 0 && fresh[0] < p; fresh = fresh[1:] {
			data = binary.LittleEndian.AppendUint64(data, uint64(fresh[0]))
		}
		data = binary.LittleEndian.AppendUint64(data, uint64(p))
	}
	for _, p := range fresh {
		data = binary.LittleEndian.AppendUint64(data, uint64(p))
	}
	binary.LittleEndian.PutUint32(data, version())
	binary.LittleEndian.PutUint32(data[8:], uint32(docs))
	binary.LittleEndian.PutUint32(data[4:], checksum(data[8:]))
	return over(data, docs), nil
}

// A length is how many terms each field of a document has.
type length struct {
	body        uint32
	description uint16
	name        uint8 // distinct terms
	unspaced    uint8 // 1 if the name or description has Chinese
}

func (l length) appendTo(data []byte) []byte {
	data = binary.LittleEndian.AppendUint32(data, l.body)
	return append(binary.LittleEndian.AppendUint16(data, l.description), l.name, l.unspaced)
}

func (x *Index) length(doc int) length {
	record := x.lengths[doc*recordSize:]
	return length{binary.LittleEndian.Uint32(record), binary.LittleEndian.Uint16(record[4:]), record[6], record[7]}
}

// A posting is one document's use of one key. From the highest bit down, it
// holds the key, the document's number, and the counts. The counts are raw, so
// that they stay true when other documents change.
type posting uint64

const (
	bodyBits        = 5
	descriptionBits = 4
	countBits       = 1 + descriptionBits + bodyBits
	docBits         = 20
	keyShift        = docBits + countBits

	descriptionSteps = 3 // a translation counts as a part of a use
)

// counts say how often each field of a document has a key.
type counts struct {
	name, description, body float64
}

func newPosting(k key, doc int, c counts) posting {
	name := min(posting(c.name), 1)
	description := min(posting(c.description*descriptionSteps+0.5), 1<<descriptionBits-1)
	body := min(posting(c.body), 1<<bodyBits-1)
	return (posting(k)<<keyShift | name<<(countBits-1) | description<<bodyBits | body).withDoc(doc)
}

func (p posting) key() key { return key(p >> keyShift) }
func (p posting) doc() int { return int(p >> countBits % MaxDocuments) }

func (p posting) withDoc(doc int) posting {
	return p&^((MaxDocuments-1)<<countBits) | posting(doc)<<countBits
}

func (p posting) counts() counts {
	return counts{
		name:        float64(p >> (countBits - 1) & 1),
		description: float64(p>>bodyBits%(1<<descriptionBits)) / descriptionSteps,
		body:        float64(p % (1 << bodyBits)),
	}
}

func (x *Index) posting(i int) posting {
	return posting(binary.LittleEndian.Uint64(x.postings[i*recordSize:]))
}

// lookUp yields each document that has k, in order.
func (x *Index) lookUp(k key) iter.Seq2[int, counts] {
	n := len(x.postings) / recordSize
	first := sort.Search(n, func(i int) bool { return x.posting(i).key() >= k })
	return func(yield func(int, counts) bool) {
		for i := first; i < n; i++ {
			if p := x.posting(i); p.key() != k || p.doc() >= x.Len() || !yield(p.doc(), p.counts()) {
				return
			}
		}
	}
}

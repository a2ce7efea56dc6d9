package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// The receipt of the folder PARENT/NAME is the file PARENT/.receipts/NAME.sum:
//
//	# {"source":"https://github.com/acme/skills","path":"pdf","commit":"…","tree":"…","hash":"h1:…"}
//	9f86d0…  SKILL.md
//	2c26b4…  scripts/fill.py
//
// The header says how to fetch this version again. The other lines are exactly
// what dirhash.Hash1 hashes, so they can be checked against the header's hash,
// and `sha256sum -c` can read them.
const (
	receiptsDir    = ".receipts"
	receiptSuffix  = ".sum"
	maxReceiptSize = 16 << 20
)

// A header holds the fields of a lock entry that it takes to fetch its files.
type header struct {
	Source      manifest.Location `json:"source,omitempty"`
	Type        manifest.Type     `json:"type,omitempty"`
	Path        string            `json:"path,omitempty"`
	Commit      string            `json:"commit,omitempty"`
	Tree        string            `json:"tree,omitempty"`
	URL         string            `json:"url,omitempty"`
	Digest      string            `json:"digest,omitempty"`
	Hash        string            `json:"hash"`
	Exclude     manifest.Globs    `json:"exclude,omitempty"`
	Patch       *lockfile.Patch   `json:"patch,omitempty"`
	CRLF        []string          `json:"crlf,omitempty"`
	Executables []string          `json:"executables,omitempty"`
}

func headerOf(e lockfile.Entry) header {
	return header{e.Source, e.Type, e.Path, e.Commit, e.Tree, e.URL, e.Digest, e.Hash, e.Exclude, e.Patch, e.CRLF, slices.Sorted(slices.Values(e.Executables))}
}

// entry is the inverse of headerOf. A receipt is input from the repository, so
// a source that a lock could not hold is dropped.
func (h header) entry() lockfile.Entry {
	e := lockfile.Entry{
		Source: h.Source, Type: h.Type, Path: h.Path, Commit: h.Commit, Tree: h.Tree, URL: h.URL, Digest: h.Digest, Hash: h.Hash,
		Exclude: h.Exclude, Patch: h.Patch, CRLF: h.CRLF, Executables: h.Executables,
	}
	if e.Validate() != nil {
		return lockfile.Entry{Hash: h.Hash, Executables: h.Executables}
	}
	return e
}

// A sum is the SHA-256 of a file.
type sum [sha256.Size]byte

func parseSum(digits []byte) (s sum, ok bool) {
	if len(digits) != hex.EncodedLen(len(s)) {
		return s, false
	}
	_, err := hex.Decode(s[:], digits)
	return s, err == nil
}

// A version is one known content of a skill's folder.
type version struct {
	header
	// sums holds the sum of each file. Any further sums of a file are other
	// forms that also count as this version's.
	sums  map[string][]sum
	files skill.Files // nil unless the content is at hand
}

// newVersion hashes files. If h has no hash, it takes that of the files.
func newVersion(h header, files skill.Files) (*version, error) {
	v := &version{h, make(map[string][]sum, len(files)), files}
	for _, f := range files {
		s, err := f.Sum()
		if err != nil {
			return nil, err
		}
		v.sums[f.Path] = []sum{s}
	}
	if h.Hash == "" {
		v.Hash, v.Executables = v.hash(), files.Executables()
	}
	return v, nil
}

// addLFSum lets the file at name match in any line ends. A receipt cannot do
// that for a file that mixes LF and CRLF, because converting it loses the mix.
func (v *version) addLFSum(name string) error {
	file, ok := v.files.Find(name)
	if !ok || len(v.sums[name]) > 1 {
		return nil
	}
	data, err := file.Bytes()
	v.sums[name] = append(v.sums[name], sha256.Sum256(lineends.ToLF(data)))
	return err
}

func (v *version) paths() []string { return slices.Sorted(maps.Keys(v.sums)) }

func (v *version) has(name string) bool { return v.sums[name] != nil }

func (v *version) isExecutable(name string) bool {
	_, ok := slices.BinarySearch(v.Executables, name)
	return ok
}

// listing returns the lines of the receipt after its header.
func (v *version) listing() []byte {
	var text []byte
	for _, name := range v.paths() {
		text = fmt.Appendf(text, "%x  %s\n", v.sums[name][0], name)
	}
	return text
}

// hash returns what [skill.Files.Hash] would, without reading any file.
func (v *version) hash() string {
	digest := sha256.Sum256(v.listing())
	return "h1:" + base64.StdEncoding.EncodeToString(digest[:])
}

// isValid reports whether the sums are those of the header's hash. They are
// not for a receipt with a merge conflict, or a legacy record.
func (v *version) isValid() bool { return v != nil && v.Hash != "" && v.hash() == v.Hash }

// receipt returns the text of v's receipt.
func (v *version) receipt() []byte {
	line, err := json.Marshal(v.header)
	if err != nil {
		panic(err) // a header holds only strings
	}
	return slices.Concat([]byte("# "), line, []byte("\n"), v.listing())
}

// parseReceipt returns nil for a receipt that is damaged, or does not match
// its own hash. One with a merge conflict gives a version that has the files
// of both sides, and no hash.
func parseReceipt(text []byte) *version {
	v, conflicted := &version{sums: map[string][]sum{}}, false
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte(byteOrderMark))) {
		line = bytes.TrimRight(line, "\r\n")
		digits, name, _ := bytes.Cut(line, []byte("  "))
		if s, ok := parseSum(digits); ok && skill.CheckPath(string(name)) == nil {
			v.sums[string(name)] = append(v.sums[string(name)], s)
		} else if object, ok := bytes.CutPrefix(line, []byte("# ")); ok {
			_ = json.Unmarshal(object, &v.header) // a damaged header fails the hash
		}
		conflicted = conflicted || bytes.HasPrefix(line, []byte("<<<<<<<"))
	}
	switch {
	case !v.has(skill.FileName):
		return nil
	case conflicted:
		return &version{sums: v.sums}
	case !v.isValid():
		return nil
	}
	slices.Sort(v.Executables)
	return v
}

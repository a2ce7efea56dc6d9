package skill

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// A commandFiles finds the files that a command may run: those that it names,
// and the programs that those name. It matches base names only, since a
// command's working directory and variables are unknown.
type commandFiles struct {
	files  Files
	byWord map[string][]int
	nodes  map[int]fileNode
}

type fileNode struct {
	sum   string // of the content, with CRLF read as LF
	names []int
}

func newCommandFiles(files Files) *commandFiles {
	r := &commandFiles{files: files, byWord: map[string][]int{}, nodes: map[int]fileNode{}}
	for i, f := range files {
		words := strings.FieldsFunc(Fold(path.Base(f.Path)), endsWord)
		if len(words) == 0 {
			continue
		}
		word := words[len(words)-1]
		r.byWord[word] = append(r.byWord[word], i)
		if stem := strings.TrimSuffix(word, f.extension()); f.hasScriptName() { // as in "import helper"
			r.byWord[stem] = append(r.byWord[stem], i)
		}
	}
	return r
}

func endsWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' && r != '-' && r != '.'
}

var stringEscape = lazy.Regexp(`\\(?:u[0-9a-fA-F]{4}|[nrt])`)

// named adds the files that text names to found.
func (r *commandFiles) named(text string, found map[int]bool) {
	unescaped := stringEscape().ReplaceAllStringFunc(text, func(escape string) string {
		char, _ := strconv.Unquote(`"` + escape + `"`)
		return char
	})
	for word := range strings.FieldsFuncSeq(Fold(text+" "+unescaped), endsWord) {
		for _, part := range append(strings.Split(word, "."), word) {
			for _, i := range r.byWord[part] {
				found[i] = true
			}
		}
	}
}

// digest identifies the content of the files at the given indexes, and of
// every file that they or command reach.
func (r *commandFiles) digest(command string, indexes ...int) (string, error) {
	reached := map[int]bool{}
	for _, i := range indexes {
		reached[i] = true
	}
	r.named(command, reached)
	for queue := slices.Collect(maps.Keys(reached)); len(queue) > 0; queue = queue[1:] {
		node, err := r.node(queue[0])
		if err != nil {
			return "", err
		}
		for _, i := range node.names {
			if !reached[i] && !r.files[i].IsMarkdown() {
				reached[i], queue = true, append(queue, i)
			}
		}
	}
	var parts []string
	for _, i := range slices.Sorted(maps.Keys(reached)) {
		parts = append(parts, r.files[i].Path, r.nodes[i].sum)
	}
	return digest(parts...), nil
}

// covers reports whether the file at index i is part of a digest made so far.
func (r *commandFiles) covers(i int) bool {
	_, ok := r.nodes[i]
	return ok
}

func (r *commandFiles) node(i int) (fileNode, error) {
	if node, ok := r.nodes[i]; ok {
		return node, nil
	}
	f, h, names, isText := r.files[i], sha256.New(), map[int]bool{}, false
	err := f.ScanText(func(piece []byte, _ int) {
		isText = true
		h.Write(bytes.ReplaceAll(piece, []byte("\r\n"), []byte("\n")))
		if !f.IsMarkdown() {
			r.named(string(piece), names)
		}
	})
	if err == nil && !isText {
		_, err = f.WriteTo(h)
	}
	r.nodes[i] = fileNode{string(h.Sum(nil)), slices.Collect(maps.Keys(names))}
	return r.nodes[i], err
}

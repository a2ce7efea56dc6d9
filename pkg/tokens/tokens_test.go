package tokens

import (
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/tiktoken-go/tokenizer/codec"
)

var update = flag.Bool("update", false, "write o200k_base.bin from github.com/tiktoken-go/tokenizer")

func TestVocabulary(t *testing.T) {
	var want []byte
	reference := codec.NewO200kBase()
	for id := range uint(199_998) {
		token, err := reference.Decode([]uint{id})
		if err != nil {
			t.Fatal(err)
		}
		want = append(append(want, byte(len(token))), token...)
	}
	if *update {
		if err := os.WriteFile("o200k_base.bin", want, 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	if packed != string(want) || len(packed) > offsetMask {
		t.Fatal("o200k_base.bin is not the reference's vocabulary: run go generate")
	}
}

func TestCount(t *testing.T) {
	for text, want := range map[string]int{"": 0, "hello world": 2, "a\n  \nb": 3, "1234567": 3} {
		if got := Count(text); got != want {
			t.Errorf("Count(%q) = %d, want %d", text, got, want)
		}
	}
}

// The encoding's pattern. The groups keep regexp2 from the rewrite that makes
// the reference codec split a line of white space wrongly.
var pattern = regexp2.MustCompile(strings.Join([]string{
	`[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?`,
	`[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?`,
	`\p{N}{1,3}`, ` ?[^\s\p{L}\p{N}]+[\r\n/]*`, `(\s)*([\r\n])+`, `\s+(?!\S)`, `\s+`,
}, "|"), regexp2.None)

var referenceCodec = sync.OnceValue(codec.NewO200kBase)

func checkAgainstReference(t *testing.T, text string) {
	t.Helper()
	rest := text
	for m, _ := pattern.FindStringMatch(text); m != nil; m, _ = pattern.FindNextMatch(m) {
		piece := rest[:pieceLength(rest)]
		if piece != m.String() {
			t.Fatalf("in %+q, split off %+q, want %+q", text, piece, m.String())
		}
		rest = rest[len(piece):]
		if strings.TrimSpace(piece) == "" && strings.ContainsAny(piece, "\r\n") {
			continue
		}
		if want, _ := referenceCodec().Count(piece); Count(piece) != want {
			t.Fatalf("Count(%+q) = %d, want %d", piece, Count(piece), want)
		}
	}
}

func TestRandomTextAgreesWithReference(t *testing.T) {
	bits := strings.Split("a|e|the|ing|Z|QU|ǅ|ʰ|中|文|é|\u0301|7|½|٣| |  |\t|\n|\r|\u00a0|\u3000|/|-|'|'s|'LL|'re|😀|ก|\x00", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(bits[random.IntN(len(bits))])
		}
		checkAgainstReference(t, text.String())
	}
}

func TestLongPiecesInParallel(t *testing.T) {
	var wg sync.WaitGroup
	for _, unit := range []string{"a", "A", " ", "=", "中", "xyzzy"} {
		text := strings.Repeat(unit, 3001)
		want, _ := referenceCodec().Count(text)
		wg.Go(func() {
			if got := Count(text); got != want {
				t.Errorf("%q repeated: got %d tokens, want %d", unit, got, want)
			}
		})
	}
	wg.Wait()
}

func FuzzCount(f *testing.F) {
	f.Add("It's 2026:\n\n  - naïve/中文\xff")
	f.Add("\x7f")
	f.Fuzz(func(t *testing.T, text string) {
		if n := Count(text); n > len(text) || n == 0 && text != "" {
			t.Fatalf("Count(%+q) = %d", text, n)
		}
		// regexp2 does not fold the long s, and the reference drops DEL, which is a token as every byte is.
		if utf8.ValidString(text) && !strings.Contains(text, "'ſ") && !strings.Contains(text, "\x7f") {
			checkAgainstReference(t, text)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		newVocabulary()
	}
}

func BenchmarkLongPiece(b *testing.B) {
	for name, size := range map[string]int{"100kB": 100_000, "1MB": 1_000_000} {
		text := strings.Repeat("a", size)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				Count(text)
			}
		})
	}
}

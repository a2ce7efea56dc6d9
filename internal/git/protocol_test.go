package git

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
)

// packets frames each line, apart from a flush or a delimiter.
func packets(lines ...string) string {
	var out strings.Builder
	for _, line := range lines {
		if line != "0000" && line != delimiter {
			fmt.Fprintf(&out, "%04x", len(line)+4)
		}
		out.WriteString(line)
	}
	return out.String()
}

var (
	idA, idB   = strings.Repeat("a", 40), strings.Repeat("b", 40)
	refsAnswer = packets(idA+" HEAD\n", idA+" refs/heads/main\n", idB+" refs/tags/v1 peeled:"+idA+"\n", "0000")
	v0Answer   = packets(idA+" HEAD\x00shallow\n", idA+" refs/heads/main\n", idB+" refs/tags/v1\n", idA+" refs/tags/v1^{}\n", "0000")
	packAnswer = packets("shallow-info\n", "shallow "+idA+"\n", delimiter, "packfile\n", "\x02progress", "\x01PA", "\x01CK", "0000")
)

func answer(text string) *response { return newResponse(strings.NewReader(text)) }

func TestRefsAnswer(t *testing.T) {
	a := ID(idA)
	want := &Refs{Head: a, Branches: map[string]ID{"main": a}, Tags: map[string]ID{"v1": a},
		listed: map[string]ID{"HEAD": a, "refs/heads/main": a, "refs/tags/v1": ID(idB)}}
	if got, err := answer(refsAnswer).refs(); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := answer(v0Answer).advertisement(); err != nil || !reflect.DeepEqual(got.refs, want) || !got.has("shallow") {
		t.Errorf("with v0, got %v, %v", got, err)
	}
	for n := range v0Answer {
		if _, err := answer(v0Answer[:n]).advertisement(); err == nil {
			t.Errorf("with v0, accepted the first %d of %d bytes", n, len(v0Answer))
		}
	}
	// A list that lost its end would pass for one without the latest release.
	for n := range refsAnswer {
		if _, err := answer(refsAnswer[:n]).refs(); err == nil {
			t.Errorf("accepted the first %d of %d bytes", n, len(refsAnswer))
		}
	}
}

func TestPackAnswer(t *testing.T) {
	if got, err := io.ReadAll(must(answer(packAnswer).pack(capableServer))); string(got) != "PACK" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, refusal := range []string{"", "0000", packets("ERR no\n"), packets("packfile\n", "\x03bad object\n")} {
		pack, err := answer(refusal).pack(capableServer)
		if err == nil {
			_, err = io.ReadAll(pack)
		}
		if !errors.Is(err, errRefused) {
			t.Errorf("%q gives %v", refusal, err)
		}
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(refsAnswer)
	f.Add(packAnswer)
	f.Add(v0Answer)
	f.Add(packets("# service=git-upload-pack\n", "0000", "version 2\n", "fetch=shallow filter\n", "0000"))
	f.Fuzz(func(t *testing.T, text string) {
		if server, err := answer(text).advertisement(); err == nil && server.has("filter") && !strings.Contains(text, "filter") {
			t.Error("found a filter that is not offered")
		}
		if refs, err := answer(text).refs(); err == nil {
			for _, id := range refs.Tips() {
				if !id.Valid() {
					t.Errorf("a ref names %q", id)
				}
			}
		}
		if pack, err := answer(text).pack(capableServer); err == nil {
			if n, _ := io.Copy(io.Discard, pack); n > int64(len(text)) {
				t.Errorf("a pack of %d bytes came out of %d", n, len(text))
			}
		}
	})
}

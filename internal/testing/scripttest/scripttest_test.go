package scripttest

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/pkg/tokens"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){SSHName: SSH})
}

// TestScript shows, with git as the client, that each setting of the server
// takes effect and that each assertion can fail.
func TestScript(t *testing.T) {
	testscript.Run(t, Params("testdata"))
}

func TestFillerHasExactTokens(t *testing.T) {
	for _, n := range []int{1, 2, 5001} {
		if got := tokens.Count(filler(n)); got != n {
			t.Errorf("filler(%d) has %d tokens", n, got)
		}
	}
}

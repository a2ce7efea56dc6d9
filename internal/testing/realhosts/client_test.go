//go:build linux

package realhosts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/scripttest"
)

// A client is the user's side of a test: a folder with the built skillpm, two
// ssh keys, and an ssh configuration that logs in with one and trusts the other.
type client struct{ dir string }

func (c client) userKey() string { return filepath.Join(c.dir, "user") }
func (c client) hostKey() string { return filepath.Join(c.dir, "host") }

const sshConfig = `IdentityFile %[1]s/user
IdentitiesOnly yes
UserKnownHostsFile %[1]s/known_hosts
StrictHostKeyChecking yes
`

// newClient skips the test unless these tests are enabled.
func newClient(t *testing.T) client {
	if !enabled() {
		t.Skip(skipReason())
	}
	if missing := missingPrograms(); missing != "" {
		t.Fatalf("PATH lacks %s. Run .ci/hosts, which installs them.", missing)
	}
	c := client{t.TempDir()}
	run(t, exec.Command("go", "build", "-o", c.dir, "github.com/skillpm/skillpm"))
	for _, key := range []string{c.userKey(), c.hostKey()} {
		run(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", key))
	}
	writeFile(t, filepath.Join(c.dir, "known_hosts"), "* "+readFile(t, c.hostKey()+".pub"))
	writeFile(t, filepath.Join(c.dir, "ssh_config"), fmt.Sprintf(sshConfig, c.dir))
	return c
}

// params returns the parameters of the scripts in dir. They use the real ssh in
// place of the stand-in that other scripts get. setup runs before each script.
func (c client) params(t *testing.T, dir string, setup func(*testscript.Env) error) testscript.Params {
	bin, err := filepath.Abs("testdata/bin")
	check(t, err)
	params := scripttest.Params(dir,
		"PATH="+c.dir+":"+bin+":"+os.Getenv("PATH"),
		"REAL_SSH="+lookPath(t, "ssh"),
		"SSH_CONFIG="+filepath.Join(c.dir, "ssh_config"))
	common := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := common(env); err != nil {
			return err
		}
		env.Vars = slices.DeleteFunc(env.Vars, func(v string) bool { return strings.HasPrefix(v, "GIT_SSH_") })
		return setup(env)
	}
	return params
}

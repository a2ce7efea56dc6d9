//go:build linux

package realhosts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// sshdConfig lets the test's key run git and nothing else. HOME is replaced so
// that the server reads none of the user's shell or git settings.
const sshdConfig = `ListenAddress %[1]s
HostKey %[2]s
AuthorizedKeysFile %[3]s.pub
AuthenticationMethods publickey
ForceCommand git-shell -c "$SSH_ORIGINAL_COMMAND"
DisableForwarding yes
PermitUserRC no
SetEnv HOME=%[4]s GIT_CONFIG_NOSYSTEM=1
StrictModes no
PidFile none
%[5]s
`

func TestOpenSSH(t *testing.T) {
	c := newClient(t)
	if os.Getuid() == 0 {
		// As root, sshd needs this folder, which its service would have made.
		check(t, os.MkdirAll("/run/sshd", 0o755))
	}
	for protocol, setting := range map[string]string{"0": "", "2": "AcceptEnv GIT_PROTOCOL"} {
		t.Run("v"+protocol, func(t *testing.T) {
			dir, address := t.TempDir(), loopback(freePorts(t)[0])
			config, log := filepath.Join(dir, "sshd_config"), filepath.Join(dir, "log")
			writeFile(t, config, fmt.Sprintf(sshdConfig, address, c.hostKey(), c.userKey(), dir, setting))
			serve(t, exec.Command(lookPath(t, "sshd"), "-D", "-e", "-f", config), address, log)

			params := c.params(t, "", func(env *testscript.Env) error {
				env.Vars = append(env.Vars, "PROTOCOL="+protocol, "SSH=ssh://"+address+env.Getenv("REPOS"))
				return nil
			})
			// The log does not say which script logged in, so there can be only one.
			params.Files = []string{"testdata/openssh.txtar"}
			params.Cmds["logins"] = func(ts *testscript.TestScript, neg bool, args []string) {
				countLines(ts, neg, args, log, "Accepted publickey")
			}
			testscript.Run(t, params)
		})
	}
}

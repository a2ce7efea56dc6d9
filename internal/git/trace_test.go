package git

import "testing"

func TestDescribeHidesSecrets(t *testing.T) {
	for want, args := range map[string][]string{
		"git ls-remote https://host/a.git HEAD": {"--config-env=http.extraHeader=X", "-c", "a.b=secret", "ls-remote", "https://me:se@cret@host/a.git?sig=secret#secret", "HEAD"},
		"git ls-remote ssh://host/a.git":        {"ls-remote", "ssh://me:secret@host/a.git"},
		"ssh -G host":                           sshCommandOf("sshpass -p secret ssh", "-G", "host"),
	} {
		if got := (Command{Args: args}).describe(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func sshCommandOf(program string, args ...string) []string {
	return (&sshProgram{command: program}).withArgs(args).Args
}

package git

import "testing"

func TestParseSSH(t *testing.T) {
	for remote, want := range map[string]sshAddress{
		"git@host:a/r.git":         {"git@host", "", "a/r.git"},
		"host:/srv/r":              {"host", "", "/srv/r"},
		"git@[::1]:r":              {"git@::1", "", "r"},
		"ssh://me@host:22/a%20b":   {"me@host", "22", "/a b"},
		"git+ssh://[::1]:22/~me/r": {"::1", "22", "~me/r"},
		"-oOption:r":               {},
		"host:-r":                  {},
		"ssh://%2doOption/r":       {},
		"ssh://me@-host/r":         {},
		"ssh://host$(name)/r":      {},
		"helper::address":          {},
		"git://host/r":             {},
	} {
		if got, ok := parseSSH(remote); got != want || ok != (want.host != "") {
			t.Errorf("parseSSH(%q) = %v, %v", remote, got, ok)
		}
	}
}

func TestSSHVariant(t *testing.T) {
	t.Setenv("GIT_SSH_VARIANT", "")
	for command, want := range map[string]sshVariant{
		"ssh -i key": openSSH, `"C:\Program Files\PuTTY\PLINK.EXE" -v`: plink, "'/a b/TortoisePlink.exe'": tortoisePlink, "sshpass -e ssh": unknownSSH,
	} {
		if got := (settings{}).sshVariant(command); got != want {
			t.Errorf("%s is variant %d, want %d", command, got, want)
		}
	}
}

//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach gives git a session of its own. With no controlling terminal, ssh
// cannot prompt, and one signal ends git and all that it started.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

package git

import "os/exec"

// detach does nothing on Windows, where Ctrl-C reaches the whole console and
// ssh's BatchMode keeps it from prompting.
func detach(*exec.Cmd) {}

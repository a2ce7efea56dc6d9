package scripttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// SSHName is the name under which scripts expect SSH on their PATH.
const SSHName = "localssh"

// SSH is a program that stands in for ssh. It appends its arguments to
// $SSH_LOG and, whatever the host, runs git upload-pack on a repository in $REPOS.
func SSH() {
	if err := runSSH(os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", SSHName, err)
		os.Exit(255)
	}
}

func runSSH(args []string) error {
	line := strings.Join(args, " ")
	log, err := os.OpenFile(os.Getenv("SSH_LOG"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(log, line)
	if err := errors.Join(err, log.Close()); err != nil {
		return err
	}
	_, quoted, ok := strings.Cut(line, "git-upload-pack ")
	if !ok {
		return fmt.Errorf("only git-upload-pack is served, not %q", line)
	}
	cmd := exec.Command("git", "-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true",
		"upload-pack", filepath.Join(os.Getenv("REPOS"), strings.Trim(quoted, "'")))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

package scripttest

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// SSHName is the name under which scripts expect SSH on their PATH.
const SSHName = "localssh"

// SSH is a program that stands in for ssh. It appends its arguments to
// $SSH_LOG and, whatever the host, runs git upload-pack on a repository in $REPOS.
// A line starts with "login" unless the session shares an open connection.
// These options of its own may come first:
//
//	--stock       the server speaks v0 with git's default settings, as on Debian
//	--share       ControlPath works, as in OpenSSH
//	--passphrase  each login asks on the terminal
//	--banner      each login first prints a sign-in address and a notice about rate limits
//	--lfs         git-lfs-authenticate answers with $SERVER and a token
func SSH() {
	if err := runSSH(os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", SSHName, err)
		if errors.Is(err, errNoCommand) {
			os.Exit(127)
		}
		os.Exit(255)
	}
}

var errNoCommand = errors.New("command not found")

func runSSH(args []string) error {
	if slices.Contains(args, "-G") {
		if slices.Contains(args, "--share") {
			fmt.Println("user git\ncontrolmaster false")
		}
		return nil
	}
	line, socket := strings.Join(args, " "), ""
	for _, arg := range args {
		if path, ok := strings.CutPrefix(arg, "ControlPath="); ok {
			socket = path
		}
	}
	if _, err := os.Stat(socket); err != nil {
		if slices.Contains(args, "--banner") {
			fmt.Fprint(os.Stderr, "Connections are rate limited.\a\nTo authenticate, visit: https://login.example/abc\n")
		}
		if slices.Contains(args, "--passphrase") {
			if err := askPassphrase(); err != nil {
				return err
			}
		}
		line = "login " + line
		if os.WriteFile(socket, nil, 0o600) == nil {
			defer os.Remove(socket)
		}
	}
	log, err := os.OpenFile(os.Getenv("SSH_LOG"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(log, line)
	if err := errors.Join(err, log.Close()); err != nil {
		return err
	}
	if _, rest, ok := strings.Cut(line, "git-lfs-authenticate "); ok {
		if !slices.Contains(args, "--lfs") {
			return errNoCommand
		}
		repo := strings.Trim(strings.TrimSuffix(rest, " download"), "'/")
		fmt.Printf(`{"href": "%s/%s/info/lfs", "header": {"Authorization": %q}, "expires_in": 600}`, os.Getenv("SERVER"), repo, gittest.LFSToken)
		return nil
	}
	_, quoted, ok := strings.Cut(line, "git-upload-pack ")
	if !ok {
		return fmt.Errorf("only git-upload-pack is served, not %q", line)
	}
	capable := !slices.Contains(args, "--stock")
	cmd := exec.Command("git", "-c", fmt.Sprint("uploadpack.allowFilter=", capable), "-c", fmt.Sprint("uploadpack.allowAnySHA1InWant=", capable),
		"upload-pack", filepath.Join(os.Getenv("REPOS"), strings.Trim(quoted, "'")))
	if !capable {
		cmd.Env = append(os.Environ(), "GIT_PROTOCOL=")
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

func askPassphrase() error {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return errors.New("Permission denied (publickey)") //nolint:staticcheck // OpenSSH's words
	}
	defer tty.Close()
	fmt.Fprint(tty, "Enter passphrase: ")
	_, err = bufio.NewReader(tty).ReadString('\n')
	return err
}

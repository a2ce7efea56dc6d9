package git

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// An sshAddress is a repository on an ssh server.
type sshAddress struct {
	host       string // with any user@
	port, path string
}

// sshAuthority matches [user@]host, where neither part can be read as an option.
const sshAuthority = `(\w[\w.+@-]*@)?(\w[\w.-]*|\[[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*\])`

// parseSSH reads ssh://[user@]host[:port]/path and [user@]host:path. It reports
// false for anything unusual, which is left to git.
func parseSSH(remote string) (sshAddress, bool) {
	pattern := `^` + sshAuthority + `():([^:-].*)$`
	if strings.Contains(remote, "://") {
		pattern = `^(?:ssh|git\+ssh|ssh\+git)://` + sshAuthority + `(?::(\d*))?(/.*)$`
		if decoded, err := url.PathUnescape(remote); err == nil {
			remote = decoded
		}
	}
	m := regexp.MustCompile(pattern).FindStringSubmatch(remote)
	if m == nil {
		return sshAddress{}, false
	}
	a := sshAddress{host: m[1] + strings.Trim(m[2], "[]"), port: m[3], path: m[4]}
	if strings.HasPrefix(a.path, "/~") {
		a.path = a.path[1:]
	}
	return a, true
}

// shellQuote quotes text as git does, which is the only form that git-shell reads.
func shellQuote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(text) + "'"
}

// sshCommand returns the shell command that the user has chosen in place of ssh, or "".
func (s settings) sshCommand() string {
	command := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), s.get("core", "sshcommand"))
	if program := os.Getenv("GIT_SSH"); command == "" && program != "" {
		return shellQuote(program)
	}
	return command
}

// An sshVariant says which options an ssh program takes: see ssh.variant in git-config(1).
type sshVariant int

const (
	unknownSSH sshVariant = iota
	openSSH
	plink
	tortoisePlink
	simpleSSH // takes no options
)

func (s settings) sshVariant(command string) sshVariant {
	name := cmp.Or(os.Getenv("GIT_SSH_VARIANT"), s.get("ssh", "variant"), "auto")
	if name == "auto" {
		program := regexp.MustCompile(`"[^"]*|'[^']*|\S*`).FindString(strings.TrimSpace(command))
		name = strings.TrimSuffix(strings.ToLower(program[strings.LastIndexAny(program, `/\"'`)+1:]), ".exe")
		if !slices.Contains([]string{"ssh", "plink", "tortoiseplink"}, name) {
			return unknownSSH
		}
	}
	return cmp.Or(map[string]sshVariant{"plink": plink, "putty": plink, "tortoiseplink": tortoisePlink, "simple": simpleSSH}[name], openSSH)
}

// An sshProgram is the user's ssh, set up to reach one address.
type sshProgram struct {
	command string // for the shell
	custom  bool   // the user chose command
	variant sshVariant
	address sshAddress

	socket    string // where OpenSSH shares a connection, or ""
	socketDir string // to be removed; "" if the socket is the user's own
}

func newSSHProgram(ctx context.Context, c *Client, address sshAddress) (*sshProgram, error) {
	config := c.settings(ctx)
	p := &sshProgram{command: cmp.Or(config.sshCommand(), "ssh"), custom: config.sshCommand() != "", address: address}
	p.variant = config.sshVariant(p.command)
	canShare := runtime.GOOS != "windows"
	if p.variant == unknownSSH || p.variant == openSSH && canShare {
		// With -G, OpenSSH prints its configuration for the host, and does not connect.
		probe := p.withArgs(append([]string{"-G"}, p.destination("-p")...))
		probe.Idle = c.processIdleTimeout()
		out, err := probe.Run(ctx)
		if err == nil {
			p.variant = openSSH
		}
		if err == nil && canShare {
			p.chooseSocket(string(out))
		}
		p.variant = cmp.Or(p.variant, simpleSSH)
	}
	if p.variant == simpleSSH && address.port != "" {
		return nil, fmt.Errorf("%w: this ssh program takes no port", errUnsupported)
	}
	return p, ctx.Err()
}

// chooseSocket takes the ControlPath from OpenSSH's configuration, or else
// makes a private one.
func (p *sshProgram) chooseSocket(configuration string) {
	if _, rest, ok := strings.Cut(configuration, "\ncontrolpath "); ok {
		p.socket, _, _ = strings.Cut(rest, "\n")
		return
	}
	if !strings.Contains(configuration, "\ncontrolmaster ") {
		return
	}
	// A socket's path has room for about 100 bytes, and ssh expands % and $ in it.
	parent := os.TempDir()
	if !regexp.MustCompile(`^/[\w/.-]{0,55}$`).MatchString(parent) {
		parent = "/tmp"
	}
	if dir, err := os.MkdirTemp(parent, "skillpm-ssh"); err == nil {
		p.socketDir, p.socket = dir, filepath.Join(dir, "s")
	}
}

// isShared reports whether a new ssh would use a connection that is already open.
func (p *sshProgram) isShared() bool {
	_, err := os.Stat(p.socket)
	return err == nil
}

// remoteCommand returns the command that runs a command line on the server.
func (p *sshProgram) remoteCommand(line string, interactive bool) Command {
	var args []string
	portFlag := "-P"
	switch {
	case p.variant == openSSH:
		portFlag, args = "-p", []string{"-o", "SendEnv=GIT_PROTOCOL"}
		// A custom command, such as sshpass, may answer the prompts itself. On
		// Windows nothing else keeps ssh from the console.
		if !interactive && (!p.custom || runtime.GOOS == "windows") {
			args = append(args, "-o", "BatchMode=yes")
		}
		if p.socketDir != "" {
			// The first ssh is the master, and stays our child, so it cannot be left behind.
			args = append(args, "-o", "ControlMaster=auto", "-o", "ControlPersist=no", "-o", "ControlPath="+p.socket)
		}
	case p.variant == tortoisePlink, p.variant == plink && !interactive:
		args = []string{"-batch"}
	}
	cmd := p.withArgs(slices.Concat(args, p.destination(portFlag), []string{line}))
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL=version=2")
	cmd.Interactive = interactive
	return cmd
}

func (p *sshProgram) destination(portFlag string) []string {
	if p.address.port == "" {
		return []string{p.address.host}
	}
	return []string{portFlag, p.address.port, p.address.host}
}

const sshAlias = "skillpm-ssh"

// withArgs runs ssh as an alias of git, so that it gets the shell and the PATH
// that git would give it. On Windows those are git's own. The shell gets args
// as "$@", and does not interpret them.
func (p *sshProgram) withArgs(args []string) Command {
	return Command{Args: append([]string{"-c", "alias." + sshAlias + "=!" + p.command, sshAlias}, args...), Env: []string{noRepository}}
}

func (p *sshProgram) close() {
	if p.socketDir != "" {
		_ = os.RemoveAll(p.socketDir)
	}
}

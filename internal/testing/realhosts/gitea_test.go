//go:build linux

package realhosts

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const (
	login    = "tester"
	password = "pass-for-test-1"

	// nobody is the user and group that run Gitea when the tests run as root,
	// since Gitea refuses to run as root.
	nobody = 65534
)

func TestGitea(t *testing.T) {
	c := newClient(t)
	g := startGitea(t, c)
	check(t, g.api("POST", "/user/keys", fmt.Sprintf(`{"title": "test", "key": %q}`, readFile(t, c.userKey()+".pub"))))

	params := c.params(t, "testdata/gitea", func(env *testscript.Env) error {
		org := filepath.Base(env.WorkDir)
		env.Vars = append(env.Vars, "ORG="+org, "LOGIN="+login, "PASSWORD="+password,
			"HTTP=http://"+g.http+"/"+org, "SSH=ssh://git@"+g.ssh+"/"+org)
		return g.api("POST", "/orgs", fmt.Sprintf(`{"username": %q}`, org))
	})
	params.Cmds["api"] = func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) != 3 {
			ts.Fatalf("usage: api METHOD PATH JSON")
		}
		ts.Check(g.api(args[0], args[1], args[2]))
	}
	params.Cmds["requests"] = func(ts *testscript.TestScript, neg bool, args []string) {
		countLines(ts, neg, args, g.accessLog, " /"+ts.Getenv("ORG")+"/")
	}
	testscript.Run(t, params)
}

// A gitea is a running server.
type gitea struct {
	http, ssh string // host:port
	accessLog string
}

func startGitea(t *testing.T, c client) gitea {
	// The parent of t.TempDir is closed to other users.
	dir, err := os.MkdirTemp("", "skillpm-gitea-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	ports, config := freePorts(t), filepath.Join(dir, "app.ini")
	account, err := user.Current()
	check(t, err)
	var credential *syscall.Credential
	if os.Getuid() == 0 {
		account, credential = &user.User{Username: "nobody"}, &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	writeFile(t, config, strings.NewReplacer(
		"$USER", account.Username, "$DIR", dir, "$HTTP_PORT", fmt.Sprint(ports[0]), "$SSH_PORT", fmt.Sprint(ports[1]),
	).Replace(readFile(t, "testdata/app.ini")))
	writeFile(t, filepath.Join(dir, "host"), readFile(t, c.hostKey()))
	if credential != nil {
		run(t, exec.Command("chown", "-R", fmt.Sprintf("%d:%[1]d", nobody), dir))
	}

	program := lookPath(t, "gitea")
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"-w", dir, "-c", config}, args...)...)
		cmd.Dir = dir
		// Gitea needs git 2.42 for SHA-256, so it gets the git installed beside it.
		cmd.Env = []string{"USER=" + account.Username, "HOME=" + dir, "PATH=" + filepath.Dir(program) + ":/usr/bin:/bin"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
		return cmd
	}
	run(t, command("migrate"))
	run(t, command("admin", "user", "create", "--admin", "--username", login, "--password", password,
		"--email", "tester@skillpm.invalid", "--must-change-password=false"))
	g := gitea{http: loopback(ports[0]), ssh: loopback(ports[1]), accessLog: filepath.Join(dir, "log", "access.log")}
	serve(t, command("web"), g.http, filepath.Join(dir, "output.log"))
	return g
}

func (g gitea) api(method, path, body string) error {
	request, err := http.NewRequest(method, "http://"+g.http+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth(login, password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return err
}

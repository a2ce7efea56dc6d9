// Package gittest builds git repositories and serves them on loopback, for
// tests, the benchmark and the example. Real git does both jobs, and the same
// calls give the same commit ids on every machine.
package gittest

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// DefaultBranch is the branch that HEAD names in a new repository.
const DefaultBranch = "main"

const (
	authorName  = "The skillpm authors"
	authorEmail = "authors@skillpm.invalid"
)

// epoch is the date of a repository's first commit. Each later one is a day on.
var epoch = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// A Repo is a bare repository. It is not safe for concurrent use.
type Repo struct {
	Dir     string
	commits int
	heads   map[string]bool // the branches that Commit has made
}

// Init creates an empty repository at dir.
func Init(dir string) (*Repo, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	r := &Repo{Dir: dir, heads: map[string]bool{}}
	_, err := r.Git("init", "--bare", "--template=", "--initial-branch="+DefaultBranch)
	return r, err
}

// Git runs git in the repository, and returns its output less the last newline.
func (r *Repo) Git(args ...string) (string, error) { return r.pipe(nil, args...) }

func (r *Repo) pipe(stdin io.Reader, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.Dir, stdin, &stderr
	cmd.Env = CleanEnv()
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		cmd.Env = append(cmd.Env, role+"NAME="+authorName, role+"EMAIL="+authorEmail, role+"DATE="+r.date())
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func (r *Repo) date() string {
	return fmt.Sprintf("%d +0000", epoch.AddDate(0, 0, r.commits).Unix())
}

// CleanEnv returns this process's environment without anything that would
// make git or skillpm act differently from one machine to the next.
func CleanEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "GIT_") || strings.HasSuffix(name, "_PROXY") ||
			slices.Contains([]string{"GH_TOKEN", "GITHUB_TOKEN", "CI", "GITHUB_ACTIONS"}, name)
	})
	return append(env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
}

// A Commit describes a commit to make. Its zero value is an empty tree on top
// of the default branch.
type Commit struct {
	Files     []File
	Overlay   bool   // Files are laid over the parent's tree, not the whole of the new one
	Branch    string // a new branch starts from the default one
	Parent    string // a revision to use in place of the branch's head
	Orphan    bool   // the commit has no parent
	Message   string
	Tags      []string // a tag that exists is moved
	Annotated bool     // the tags are tag objects
}

// Commit makes the commits in order, with one run of git, and returns the id
// of the last.
func (r *Repo) Commit(commits ...Commit) (string, error) {
	var stream bytes.Buffer
	imported := map[string]bool{}
	for _, c := range commits {
		c.Branch = cmp.Or(c.Branch, DefaultBranch)
		r.writeCommit(&stream, c, r.parentOf(c, imported))
		r.heads[c.Branch], imported[c.Branch] = true, true
		r.commits++
	}
	stream.WriteString("get-mark :1\n")
	return r.pipe(&stream, "fast-import", "--quiet", "--force")
}

// parentOf names c's parent to fast-import, which knows the branches of its
// own run by name and reads any other from the repository when given "^0".
func (r *Repo) parentOf(c Commit, imported map[string]bool) string {
	branch := c.Branch
	if !r.heads[branch] {
		branch = DefaultBranch
	}
	switch {
	case c.Parent != "":
		return c.Parent + "^0"
	case c.Orphan || !r.heads[branch] || imported[c.Branch]:
		return ""
	case imported[branch]:
		return "refs/heads/" + branch
	}
	return "refs/heads/" + branch + "^0"
}

func (r *Repo) writeCommit(w *bytes.Buffer, c Commit, parent string) {
	identity := fmt.Sprintf("%s <%s> %s", authorName, authorEmail, r.date())
	if c.Orphan {
		fmt.Fprintf(w, "reset refs/heads/%s\n", c.Branch)
	}
	fmt.Fprintf(w, "commit refs/heads/%s\nmark :1\ncommitter %s\n", c.Branch, identity)
	writeData(w, []byte(cmp.Or(c.Message, "Update")+"\n"))
	if parent != "" {
		fmt.Fprintf(w, "from %s\n", parent)
	}
	if !c.Overlay {
		w.WriteString("deleteall\n")
	}
	for _, f := range c.Files {
		fmt.Fprintf(w, "M %s inline \"%s\"\n", cmp.Or(f.Mode, Regular), pathEscaper.Replace(f.Path))
		writeData(w, f.Data)
	}
	for _, tag := range c.Tags {
		if c.Annotated {
			fmt.Fprintf(w, "tag %s\nfrom :1\ntagger %s\n", tag, identity)
			writeData(w, []byte(tag+"\n"))
		} else {
			fmt.Fprintf(w, "reset refs/tags/%s\nfrom :1\n", tag)
		}
	}
}

var pathEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func writeData(w *bytes.Buffer, data []byte) {
	fmt.Fprintf(w, "data %d\n%s\n", len(data), data)
}

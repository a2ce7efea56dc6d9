package fstxn_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

// mount puts a small filesystem of its own at name.
func (p *project) mount(name string) {
	p.t.Helper()
	check(p.t, os.MkdirAll(p.path(name), 0o777))
	if err := syscall.Mount("tmpfs", p.path(name), "tmpfs", 0, "nr_blocks=64"); err != nil {
		p.t.Skip("cannot mount a tmpfs:", err)
	}
	p.t.Cleanup(func() { check(p.t, syscall.Unmount(p.path(name), syscall.MNT_DETACH)) })
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "add SOURCE@^2 --all --force")
	p := &project{t, t.TempDir(), s.start.source, s.start.env}
	p.mount(".")
	check(t, os.CopyFS(p.dir, os.DirFS(s.start.dir)))
	before := p.snapshot()
	var stat syscall.Statfs_t
	check(t, syscall.Statfs(p.dir, &stat))

	// Each write in turn is the one that finds no room.
	for free := range int(stat.Bavail) {
		p.write("filler", strings.Repeat("x", (int(stat.Bavail)-free)*os.Getpagesize()))
		out, ok := p.try(s.args...)
		check(t, os.Remove(p.path("filler")))
		if ok && free > 5 {
			wantSame(t, s.new, p.snapshot().visible())
			return
		}
		wantText(t, out, "no space left on device")
		wantSame(t, before, p.snapshot())
	}
	t.Fatal("there was never room")
}

func TestReadOnlyProject(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.mount(".")
	p.run("add", p.source+"@^1", "--all")
	check(t, os.RemoveAll(p.path(".skillpm")))
	check(t, syscall.Mount("", p.dir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))

	p.run("verify")
	p.run("install", "--locked")
	out, _ := p.try("remove", "alpha")
	wantText(t, out, "error: cannot write to the project")
	wantText(t, out, "read-only file system")
}

// A folder that cannot be written stops the commit half way.
func TestReadOnlyAgentFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run("add", p.source+"@^1", "--all")
	check(t, os.Chmod(p.path(".claude/skills"), 0o555))
	defer func() { check(t, os.Chmod(p.path(".claude/skills"), 0o755)) }()
	before := p.snapshot()

	cmd := p.command("remove", "alpha")
	if os.Getuid() == 0 {
		// In a user namespace, an id other than 0 is bound by modes.
		ids := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Skip("cannot run as an ordinary user:", err)
	}
	wantText(t, string(out), "permission denied")
	wantSame(t, before, p.snapshot())
}

func TestFoldersOnOtherFilesystems(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.mount("skills")
	p.mount(".claude")
	p.run("add", p.source+"@^1", "--all")
	p.run("update", "--latest")
	p.run("verify")

	p.tryAppend("skills/alpha/SKILL.md", "my edit\n")
	before := p.snapshot().visible()
	p.with(killAt, 5).try("remove", "alpha", "--force")
	wantText(t, p.run("lock"), "undid a command")
	wantSame(t, before, p.snapshot().visible())

	p.run("remove", "alpha", "--force")
	p.run("verify")
	if !p.snapshot().holds("my edit") {
		t.Error("the edit is lost")
	}
}

package install

import (
	"crypto/rand"
	"errors"
	"os"
	"path"
	"runtime"
)

// HasModes reports whether the filesystem keeps executable bits. The answer
// takes a moment's write, so ask only when a mode looks wrong.
func (d *Disk) HasModes() bool { return d.hasModes() }

func (d *Disk) probeModes() bool {
	if runtime.GOOS == "windows" {
		return false
	}
	probe := d.probePlace()
	f, err := d.root.OpenFile(probe, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return true
	}
	defer func() { _ = errors.Join(f.Close(), d.root.Remove(probe)) }()
	plain, _ := f.Stat()
	_ = f.Chmod(0o755)
	marked, _ := f.Stat()
	return plain != nil && marked != nil && !isExecutable(plain) && isExecutable(marked)
}

// probePlace returns an unused place in the project.
func (d *Disk) probePlace() string {
	name := ".probe-" + rand.Text()
	if _, err := d.root.Lstat(d.state); err == nil {
		return path.Join(d.state, name)
	}
	return d.state + name
}

func (d *Disk) isWritable() bool {
	probe := d.probePlace()
	return d.root.Mkdir(probe, 0o700) == nil && d.root.Remove(probe) == nil
}

// symlink is a variable so that a test can deny it, as Windows does.
var symlink = (*os.Root).Symlink

func (d *Disk) probeLinks() bool {
	probe := d.probePlace()
	if symlink(d.root, "nowhere", probe) != nil {
		return !d.isWritable() // where nothing can be written, the commit will say so
	}
	_ = d.root.Remove(probe)
	return true
}

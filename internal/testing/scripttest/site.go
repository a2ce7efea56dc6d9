package scripttest

import (
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/sitetest"
)

// publish offers a folder of skills as a site, an archive or a lone SKILL.md.
func publish(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 3, "publish 0.1|0.2|0.2-zip|file DIR TARGET")
	dir, target := ts.MkAbs(args[1]), ts.MkAbs(args[2])
	switch args[0] {
	case "0.1", "0.2":
		ts.Check(sitetest.Publish(dir, target, args[0], ".tar.gz"))
	case "0.2-zip":
		ts.Check(sitetest.Publish(dir, target, "0.2", ".zip"))
	case "file":
		data, err := sitetest.Pack(dir, filepath.Base(target))
		ts.Check(err)
		ts.Check(sitetest.Write(target, data))
	default:
		ts.Fatalf("publish: unknown form %s", args[0])
	}
}

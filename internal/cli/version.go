package cli

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// Set by the linker in release builds.
var releaseVersion, releaseCommit string

// version names the release and the commit that this binary was built from.
func version() string {
	var module, commit string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = strings.Trim(info.Main.Version, "v()")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				commit = setting.Value
			}
		}
	}
	commit = cmp.Or(releaseCommit, commit, "unknown")
	return cmp.Or(releaseVersion, module, "devel") + " (commit " + commit[:min(len(commit), 12)] + ")"
}

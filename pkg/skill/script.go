package skill

import "strings"

// IsScript reports whether the file is a program meant to be run, rather than
// code given as an example: it is executable, or lies in a scripts folder.
func (f File) IsScript() bool {
	if f.hasScriptName() {
		return f.Executable || strings.Contains("/"+f.Path, "/scripts/")
	}
	return f.Executable && f.extension() == ""
}

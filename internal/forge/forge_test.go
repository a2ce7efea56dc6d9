package forge

import (
	"testing"

	"github.com/skillpm/skillpm/pkg/manifest"
)

func TestCompareURL(t *testing.T) {
	for location, want := range map[manifest.Location]string{
		"acme/skills": "https://github.com/acme/skills/compare/a...b",
		"https://acme@github.com/acme/skills.git":  "https://github.com/acme/skills/compare/a...b",
		"git@github.com:acme/skills.git":           "https://github.com/acme/skills/compare/a...b",
		"ssh://git@ssh.github.com:443/acme/skills": "https://github.com/acme/skills/compare/a...b",
		"ssh://git@gitlab.acme.example:2222/a/b/c": "https://gitlab.acme.example/a/b/c/-/compare/a...b",
		"https://gitea.acme.example:3000/acme/x":   "https://gitea.acme.example:3000/acme/x/compare/a...b",
		"https://codeberg.org/acme/skills":         "https://codeberg.org/acme/skills/compare/a...b",
		"git@bitbucket.org:acme/skills.git":        "https://bitbucket.org/acme/skills/branches/compare/b%0Da",
		"git@ssh.dev.azure.com:v3/acme/tools/x":    "https://dev.azure.com/acme/tools/_git/x/branchCompare?baseVersion=GCa&targetVersion=GCb",
		"https://gitlab.com/acme/x)[y](z":          "https://gitlab.com/acme/x%29%5By%5D%28z/-/compare/a...b",
		"https://gitlab.com/acme/@all":             "",
		"https://git.acme.example/acme/skills":     "",
		"file:///srv/github.com/acme/skills":       "",
		"./skills.bundle":                          "",
	} {
		if got := CompareURL(location, "a", "b"); got != want {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
}

package rules

import (
	"testing"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

func rulesOf(t *testing.T, policy string) Rules {
	t.Helper()
	m, err := manifest.Parse([]byte(`{"policy": ` + policy + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return New(t.TempDir(), m.Policies)
}

func TestSources(t *testing.T) {
	for pattern, locations := range map[string]map[manifest.Location]bool{
		"github.com/acme/**": {
			"acme/x": true, "ACME/x": true, "https://GitHub.com:443/acme/x.git": true, "git@github.com:acme/x.git": true,
			"ssh://git@github.com:22/acme/x": true, "ssh://git@ssh.github.com:443/acme/x": true, "https://github.com/./acme//x/": true,
			"acme-evil/x": false, "https://github.com.evil.example/acme/x": false, "https://github.com:8443/acme/x": false,
			"ssh://github.com@evil.example/acme/x": false, "https://evil.example/github.com/acme/x": false,
			"https://github.com/acme/../evil/x": false, "https://github.com/evil/../acme/x": false, "https://github.com/acme/%2E%2e/evil/x": false,
			`https://github.com/acme/..\evil/x`: false, `https://evil.example\@github.com/acme/x`: false,
			"./github.com/acme/x": false, "file:///github.com/acme/x": false,
		},
		"acme/skills":                    {"acme/skills": true, "acme/skills-evil": false, "https://github.com/acme/skills/archive/v1.zip": true},
		"git@git.example:team/*.git":     {"https://git.example/team/x": true, "https://git.example/other/x": false},
		"*.acme.example":                 {"https://git.acme.example/x": true, "https://evil.example/a.acme.example": false},
		"git.example:2222/**":            {"ssh://git@git.example:2222/x": true, "https://git.example/x": false},
		"./**":                           {"./a/b": true, "../a": false, "acme/x": false, "./a/../../b": false},
		"../shared/*":                    {"../shared/a": true, "../shared-evil/a": false},
		"**":                             {"acme/x": true, "../a": true},
		"https://{a,b}.example/skills/*": {"https://b.example/skills/x": true, "https://c.example/skills/x": false},
	} {
		r := rulesOf(t, `{"sources": ["`+pattern+`"]}`)
		for location, want := range locations {
			if err := r.CheckSource(location); (err == nil) != want {
				t.Errorf("%s against %s: allowed should be %v, but got %v", location, pattern, want, err)
			}
		}
	}
	if rulesOf(t, `{"sources": []}`).CheckSource("acme/x") == nil {
		t.Error("an empty list allowed a source")
	}
}

func TestDenials(t *testing.T) {
	const commit = "abcdef0123456789abcdef0123456789abcdef01"
	release := lockfile.Entry{Source: "ssh://git@github.com:2222/Acme/skills.git", Path: "docs/folder", UpstreamName: "pdf", Version: "1.5.0-rc.1", Tag: "v1.5.0-rc.1", Commit: commit}
	untagged := release
	untagged.Version, untagged.Tag = "v0.0.0-20260101000000-abcdef012345", ""
	for denial, want := range map[string][2]bool{
		`"source": "acme/skills"`:                          {true, true},
		`"source": "acme/skills//docs/folder"`:             {true, true},
		`"source": "git@github.com:acme/skills.git//docs"`: {true, true},
		`"source": "acme/skills//tree/main/x"`:             {},
		`"source": "acme/skills//docs/other"`:              {},
		`"source": "acme/skill"`:                           {},
		`"skill": "PDF"`:                                   {true, true},
		`"skill": "fold*"`:                                 {true, true},
		`"skill": "renamed", "version": "*"`:               {true, true},
		`"skill": "docx"`:                                  {},
		`"skill": "pdf", "version": "<2"`:                  {true, false},
		`"skill": "pdf", "version": "v1.5.0-rc.1"`:         {true, false},
		`"skill": "pdf", "version": "1.5.0"`:               {},
		`"version": "ABCDEF0"`:                             {true, true},
		`"version": "v0.0.0-20260101000000-abcdef012345"`:  {true, true},
	} {
		r := rulesOf(t, `{"deny": [{`+denial+`}]}`)
		for i, e := range []lockfile.Entry{release, untagged} {
			if err := r.CheckDenied(lockfile.Pin{Name: "renamed", Entry: e}); (err != nil) != want[i] {
				t.Errorf("%s against %s: denied should be %v, but got %v", e.Version, denial, want[i], err)
			}
		}
	}
}

func TestInvalidPolicies(t *testing.T) {
	for _, policy := range []string{
		`{"sources": [""]}`, `{"sources": ["acme"]}`, `{"sources": ["!evil/*"]}`, `{"sources": null}`, `{"deny": [{}]}`,
		`{"deny": [{"version": "1.0.0"}]}`, `{"deny": [{"source": "acme/skills@1.0.0"}]}`, `{"deny": [{"skill": "x", "version": "main"}]}`,
		`{"deny": [{"source": "https://github.com/acme/skills/tree/main/pdf"}]}`, `{"deny": [{"source": "gitlab.com/a/b/-/blob/main/pdf/SKILL.md"}]}`,
		`{"capabilities": ["shell"]}`, `{"minReleaseAge": "7"}`, `{"minReleaseAge": "-1d"}`, `{"minReleaseAge": "999999999w"}`,
	} {
		if _, err := manifest.Parse([]byte(`{"policy": ` + policy + `}`)); err == nil {
			t.Errorf("%s was accepted", policy)
		}
	}
}

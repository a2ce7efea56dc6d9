package manifest

import (
	"strings"
	"testing"
)

var sources = map[string]Source{
	"acme/skills":                        {Location: "acme/skills"},
	" acme/skills.git/ ":                 {Location: "acme/skills"},
	"acme/skills/a/b":                    {Location: "acme/skills", Path: "a/b"},
	"acme/skills//a/b/SKILL.md":          {Location: "acme/skills", Path: "a/b"},
	"acme/skills//.":                     {Location: "acme/skills", Path: "."},
	"acme/skills/@scope/a":               {Location: "acme/skills", Path: "@scope/a"},
	"acme/skills/a@2/":                   {Location: "acme/skills", Path: "a@2"},
	"acme/skills/a @pdf":                 {Location: "acme/skills", Path: "a ", Skill: "pdf"},
	"acme/skills@^1.2":                   {Location: "acme/skills", Version: "^1.2"},
	"acme/skills@v1.4.0":                 {Location: "acme/skills", Version: "v1.4.0"},
	"acme/skills@>=1 <3":                 {Location: "acme/skills", Version: ">=1 <3"},
	"acme/skills@latest":                 {Location: "acme/skills", Version: Latest},
	"acme/skills@video":                  {Location: "acme/skills", Skill: "video"},
	"acme/skills@pdf@1.2.0":              {Location: "acme/skills", Skill: "pdf", Version: "1.2.0"},
	"acme/skills@pdf#feature/x":          {Location: "acme/skills", Skill: "pdf", Ref: "feature/x"},
	"acme/skills#pdf@1.2.0":              {Location: "acme/skills", Ref: "pdf@1.2.0"},
	"gitlab.com/group/sub/repo":          {Location: "https://gitlab.com/group/sub/repo"},
	"https://git.example/group/tree/r":   {Location: "https://git.example/group/tree/r"},
	"https://git.example/a/b/c/blob/r":   {Location: "https://git.example/a/b/c/blob/r"},
	"https://git.example/o/p/_git/r//a":  {Location: "https://git.example/o/p/_git/r", Path: "a"},
	"https://o@git.example/o/p/_git/r":   {Location: "https://o@git.example/o/p/_git/r"},
	"https://me@bitbucket.org/t/r.git":   {Location: "https://bitbucket.org/t/r.git"},
	"https://me@git.example/scm/t/r.git": {Location: "https://git.example/scm/t/r.git"},
	"https://me@git.example/p/_git/r":    {Location: "https://git.example/p/_git/r"},
	"HTTP://[::1]:8080/r.git#main":       {Location: "http://[::1]:8080/r.git", Ref: "main"},
	"ssh://git@git.example:7999/t/r.git": {Location: "ssh://git@git.example:7999/t/r.git"},
	"git@git.example:ops/r.git//a@^1":    {Location: "git@git.example:ops/r.git", Path: "a", Version: "^1"},
	"host:r.git@1.2.0":                   {Location: "host:r.git", Version: "1.2.0"},
	"host:r.git@pdf":                     {Location: "host:r.git", Skill: "pdf"},
	"file:///srv/r.git//a":               {Location: "file:///srv/r.git", Path: "a"},
	".":                                  {Location: "."},
	`.\a\b\`:                             {Location: "./a/b"},
	"./repo/@^1":                         {Location: "./repo", Version: "^1"},
	"../a/../b@^1":                       {Location: "../b", Version: "^1"},
	`C:\skills`:                          {Location: "C:/skills"},
	"~/skills":                           {Location: "~/skills"},
	"skills.bundle#main":                 {Location: "./skills.bundle", Ref: "main"},

	"https://github.com/a/r?tab=readme#top":          {Location: "https://github.com/a/r"},
	"https://github.com/a/r/tree/main/x%20y?a=1#top": {Location: "https://github.com/a/r", Page: "main/x y"},
	"https://github.com/a/r/tree/main/c%23":          {Location: "https://github.com/a/r", Page: "main/c#"},
	"https://github.com/a/r/tree/pdf@1.2.0/x":        {Location: "https://github.com/a/r", Page: "pdf@1.2.0/x"},
	"github.com/a/r/blob/main/SKILL.md":              {Location: "https://github.com/a/r", Page: "main/SKILL.md"},
	"https://git.example/g/s/r/-/tree/main/x":        {Location: "https://git.example/g/s/r", Page: "main/x"},
	"https://gitlab.com/g/s/r/tree/main/x":           {Location: "https://gitlab.com/g/s/r", Page: "main/x"},

	"git+ssh://git@git.example/t/r.git":                                        {Location: "ssh://git@git.example/t/r.git"},
	"https://git.example/o/r/src/branch/a/b/x":                                 {Location: "https://git.example/o/r", Page: "a/b/x"},
	"https://git.example/sub/o/r/src/commit/abc1234/x":                         {Location: "https://git.example/sub/o/r", Page: "abc1234/x"},
	"https://git.example/o/r/raw/tag/v1/x/SKILL.md":                            {Location: "https://git.example/o/r", Page: "v1/x/SKILL.md"},
	"https://git.example/o/r/src/x":                                            {Location: "https://git.example/o/r/src/x"},
	"https://bitbucket.org/w/r/src/main/x/":                                    {Location: "https://bitbucket.org/w/r", Page: "main/x"},
	"https://dev.azure.com/o/p/_git/r?path=%2Fs%2Fx&version=GBa/b&_a=contents": {Location: "https://dev.azure.com/o/p/_git/r", Path: "s/x", Ref: "a/b"},
	"https://dev.azure.com/o/p/_git/r?path=/x/SKILL.md":                        {Location: "https://dev.azure.com/o/p/_git/r", Path: "x"},
	"https://git.example/projects/KEY/repos/r/browse/x?at=refs%2Ftags%2Fv1":    {Location: "https://git.example/scm/key/r.git", Path: "x", Ref: "v1"},
	"https://git.example/users/me/repos/r/browse":                              {Location: "https://git.example/scm/~me/r.git"},
}

func TestParseSource(t *testing.T) {
	for text, want := range sources {
		if got, err := ParseSource(text); got != want || err != nil {
			t.Errorf("ParseSource(%q) = %#v, %v; want %#v", text, got, err, want)
		}
	}
}

var badSources = map[string]string{
	"":                               "empty",
	"skills":                         "write owner/repo",
	"acme/..":                        "write owner/repo",
	"--upload-pack=x":                "hyphen",
	"ssh://-oProxyCommand=x/r":       "hyphen",
	"git@-host:r":                    "hyphen",
	"ext::sh -c x":                   "remote helpers",
	"ftp://git.example/r":            "scheme",
	"ssh://git.example":              "no repository",
	"https:///r":                     "no valid host",
	"acme/skills\x1b[2J":             "control character",
	"acme/skills//../x":              `".."`,
	"acme/skills//a/.git":            `".git"`,
	"./a@b/":                         "would be taken for",
	"acme/skills#":                   "no ref",
	"acme/skills#-x":                 "not the name of a branch",
	"acme/skills@":                   "no range or skill",
	"acme/skills@a@b":                "too many",
	"acme/skills@^1#main":            "both",
	"acme/skills@1a2b3c4":            "#1a2b3c4",
	"github.com/a/r/tree/m/%2e%2e/x": "not the page of a folder",
	"github.com/a/r/tree/m/%zz":      "stray %",

	"https://SECRET@git.example/t/r":                                  "password or token",
	"https://me:SECRET@git.example/me/r":                              "password or token",
	"https://me:SECRET/x@git.example/r":                               "password or token",
	"https://me:12/SECRET@git.example/r":                              "password or token",
	"https://me:SECRET@bitbucket.org/t/r":                             "password or token",
	"https://SECRET" + strings.Repeat("x", 26) + "@bitbucket.org/t/r": "password or token",
	"ssh://me:SECRET@git.example/r":                                   "password or token",
	"SECRET@git.example/t/r":                                          "password or token",
	"me:SECRET@git.example/t/r":                                       "password or token",
	"me:SECRET@git.example:r":                                         "password or token",
	"me:SECRET@git.example":                                           "password or token",
	"https:/me:SECRET@git.example/r":                                  `"://"`,
	"git+https://SECRET@git.example/r":                                "scheme",
	"https://git.example/r?token=SECRET":                              "no query",
	"git clone https://SECRET@git.example/":                           "scheme",
}

func TestParseSourceRefuses(t *testing.T) {
	for text, want := range badSources {
		got, err := ParseSource(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("ParseSource(%q) = %#v, %v; want an error with %q and no secret", text, got, err, want)
		}
	}
}

func TestLocationSame(t *testing.T) {
	for pair, want := range map[[2]Location]bool{
		{"acme/skills", "https://github.com/Acme/Skills.git"}:    true,
		{"https://git.example/a/r", "https://git.example/a/R"}:   false,
		{"acme/skills", "https://git.example/acme/skills"}:       false,
		{"acme/skills", "git@github.com:acme/skills"}:            false,
		{"ssh://git.example:22/r", "ssh://git.example:22/r.git"}: true,
		{"./r", "./r.git"}: false,
	} {
		if got := pair[0].Same(pair[1]); got != want {
			t.Errorf("%s.Same(%s) = %v", pair[0], pair[1], got)
		}
	}
}

func FuzzParseSource(f *testing.F) {
	for text := range sources {
		f.Add(text)
	}
	for text := range badSources {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ParseSource(text)
		if err != nil {
			return
		}
		if again, err := ParseSource(s.String()); again != s || err != nil {
			t.Errorf("%q is %#v, but its String %q is %#v, %v", text, s, s, again, err)
		}
	})
}

func FuzzPasswordIsNeverEchoed(f *testing.F) {
	for _, seed := range []string{"", "/", "#", "?", "@", ":", "12/", "/tree/x/", "//"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		text := "https://me:" + before + "SECRET" + after + "@git.example/team/repo"
		if s, err := ParseSource(text); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("ParseSource(%q) = %#v, %v", text, s, err)
		}
	})
}

package manifest

import "testing"

func TestEvidentType(t *testing.T) {
	const unknown = "unknown"
	for typed, want := range map[string]Type{
		"acme/pack.skill":                                       "",
		"https://github.com/acme/pack.zip":                      "",
		"https://github.com/acme/archive":                       "",
		"https://git.example/acme/skills.git":                   "",
		"git@git.example:pack.zip":                              "",
		"https://github.com/a/b/archive/refs/tags/v1.tar.gz":    File,
		"https://github.com/a/b/raw/main/x/SKILL.md":            File,
		"https://github.com/a/b/releases/download/x@1.0/x.zip":  File,
		"https://github.com/a/b/releases/latest/download/x.zip": File,
		"https://raw.githubusercontent.com/a/b/main/SKILL.md":   File,
		"https://gitlab.com/a/b/-/archive/main/b-main.zip":      unknown,
		"https://docs.example/":                                 unknown,
		"https://docs.example/pack.skill":                       unknown,
		"./pack.zip":                                            unknown,
	} {
		s, err := ParseSource(typed)
		got, ok := s.Location.Full().EvidentType()
		if !ok {
			got = unknown
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", typed, got, err, want)
		}
	}
}

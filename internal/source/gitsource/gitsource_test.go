package gitsource

import "testing"

func TestParseTag(t *testing.T) {
	for tag, want := range map[string]string{
		"v1.2.0": " 1.2.0", "1.2.0-rc.1": " 1.2.0-rc.1", "v1.2.0-v2.0.0": " 1.2.0-v2.0.0",
		"my-video-v1.2.0": "my-video 1.2.0", "pdf--v1.2.0": "pdf 1.2.0", "a/b/v1.2.0": "a/b 1.2.0", "@scope/pdf@1.2.0": "@scope/pdf 1.2.0",
		"v1": "", "v1.2": "", "1234567": "", "2024-01-15": "", "v01.2.0": "", "vv1.2.0": "", "pdf-1.2.0": "", "--v1.2.0": "",
	} {
		got := ""
		if family, version := parseTag(tag); version != nil {
			got = family + " " + version.String()
		}
		if got != want {
			t.Errorf("parseTag(%q) = %q, want %q", tag, got, want)
		}
	}
}

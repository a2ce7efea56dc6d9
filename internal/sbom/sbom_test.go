package sbom

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// officialSchema compiles the schema that CycloneDX's own module ships. This
// file imports that module, so the go command has downloaded it.
func officialSchema(t *testing.T) *jsonschema.Schema {
	dir := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output())))
	const base = "http://cyclonedx.org/schema/"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for _, name := range []string{"bom-1.6", "spdx", "jsf-0.82"} {
		text := must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, "schema", name+".schema*.json")))[0]))
		if err := compiler.AddResource(base+name+".schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))); err != nil {
			t.Fatal(err)
		}
	}
	return must(compiler.Compile(base + "bom-1.6.schema.json"))
}

func TestDocument(t *testing.T) {
	commit, digest := strings.Repeat("c", 40), "sha256:"+strings.Repeat("d", 64)
	cases := map[string]struct {
		lockfile.Entry
		purl string
	}{
		"hub":    {lockfile.Entry{Source: "https://Acme@github.com/Acme/Skills.git", Path: "skills/a b", Commit: commit, License: "MIT"}, "pkg:github/acme/skills@" + commit + "#skills/a%20b"},
		"bucket": {lockfile.Entry{Source: "alice@bitbucket.org:acme/x.git", Path: ".", Commit: commit, License: "MIT OR Apache-2.0"}, "pkg:bitbucket/acme/x@" + commit},
		"lab":    {lockfile.Entry{Source: "ssh://alice@git.example:22/x", Path: "p", Commit: commit, Version: "1.0.0+b"}, "pkg:generic/lab@1.0.0%2Bb?vcs_url=git%2Bssh:%2F%2Fgit.example:22%2Fx%40" + commit + "#p"},
		"site":   {lockfile.Entry{Source: "https://s.example", Type: manifest.Site, URL: "https://s.example/a.zip", Digest: digest, Version: "dd"}, "pkg:generic/site@dd?download_url=https:%2F%2Fs.example%2Fa.zip"},
		"zip":    {lockfile.Entry{Source: "./vendor/a.zip", Type: manifest.File, Digest: digest, License: "LicenseRef-Proprietary"}, "pkg:generic/zip"},
		"disk":   {lockfile.Entry{Source: "file:///home/alice/x", Commit: commit}, "pkg:generic/disk"},
		"folder": {lockfile.Entry{Source: "/home/alice/folder", Patch: &lockfile.Patch{File: "patches/a b.patch", Hash: digest}}, "pkg:generic/folder"},
	}
	lock := lockfile.New()
	for name, c := range cases {
		c.Hash, c.Requested = "h1:"+strings.Repeat("A", 43)+"=", &lockfile.Requested{}
		c.Requires = map[string]lockfile.Requirement{"MIT": {}, "missing": {}}
		lock.Skills[name] = c.Entry
	}
	for _, id := range commonLicenses {
		lock.Skills[id] = lockfile.Entry{Source: "./" + manifest.Location(id), License: id}
	}
	lock.Presets["alice@git.example:p//web.json"] = lockfile.Preset{Source: "alice@git.example:p", Path: "web.json", Commit: commit, Hash: digest}

	schema := officialSchema(t)
	for _, locks := range []map[string]*lockfile.Lock{{".": lockfile.New()}, {".": lock}, {".": lock, "apps/web": lock}} {
		text := must(json.Marshal(New(locks)))
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))); err != nil {
			t.Error(err)
		}
		if !bytes.Equal(text, must(json.Marshal(New(locks)))) || bytes.Contains(text, []byte("alice")) {
			t.Errorf("the document varies, or names a user: %s", text)
		}
		var bom cdx.BOM
		if err := cdx.NewBOMDecoder(bytes.NewReader(text), cdx.BOMFileFormatJSON).Decode(&bom); err != nil {
			t.Fatal(err)
		}
		refs := map[string]bool{bom.Metadata.Component.BOMRef: true}
		for _, c := range *bom.Components {
			if want, ok := cases[c.Name]; ok && c.PackageURL != want.purl || refs[c.BOMRef] {
				t.Errorf("%s has the purl %s, or its ref is taken", c.BOMRef, c.PackageURL)
			}
			refs[c.BOMRef] = true
		}
		for _, d := range *bom.Dependencies {
			if slices.ContainsFunc(*d.Dependencies, func(ref string) bool { return !refs[ref] }) ||
				d.Ref == "skill:apps/web/hub" && !slices.Equal(*d.Dependencies, []string{"skill:apps/web/MIT"}) {
				t.Errorf("%s depends on %v", d.Ref, *d.Dependencies)
			}
		}
	}
}

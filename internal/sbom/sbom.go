// Package sbom describes locks as a CycloneDX 1.6 bill of materials.
//
// The document depends on nothing but the locks. It has no time, no version of
// skillpm and no name of the project's folder, and its serial number is a digest
// of the rest.
package sbom

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/forge"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

const rootRef = "project"

// New describes locks, each by the slash-separated path of its project. The
// project "." is the document's subject, and it depends on the others.
func New(locks map[string]*lockfile.Lock) Document {
	doc := Document{
		Schema: "http://cyclonedx.org/schema/bom-1.6.schema.json", Format: "CycloneDX", SpecVersion: "1.6", Version: 1,
		Components: []component{}, Dependencies: []dependency{{rootRef, []string{}}},
	}
	doc.Metadata.Tools.Components = []component{{Type: application, Name: "skillpm"}}
	doc.Metadata.Component = component{Ref: rootRef, Type: application, Name: lockfile.FileName}
	for _, dir := range slices.Sorted(maps.Keys(locks)) {
		direct := doc.addLock(dir, locks[dir])
		if dir != "." {
			project := component{Ref: rootRef + ":" + dir, Type: application, Name: path.Join(dir, lockfile.FileName)}
			doc.add(project, direct)
			direct = []string{project.Ref}
		}
		doc.Dependencies[0].DependsOn = append(doc.Dependencies[0].DependsOn, direct...)
	}
	text, _ := json.Marshal(doc) // it holds only strings and numbers
	id := sha256.Sum256(text)
	id[6], id[8] = id[6]&0x0f|0x80, id[8]&0x3f|0x80 // a UUID of version 8
	doc.SerialNumber = fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	return doc
}

func (doc *Document) add(c component, dependsOn []string) {
	doc.Components = append(doc.Components, c)
	doc.Dependencies = append(doc.Dependencies, dependency{c.Ref, append([]string{}, dependsOn...)})
}

// addLock adds a lock's entries, and returns the refs of those that the project asks for.
func (doc *Document) addLock(dir string, lock *lockfile.Lock) (direct []string) {
	refOf := func(name string) string { return "skill:" + path.Join(dir, name) }
	for _, name := range lock.Names() {
		e := lock.Skills[name]
		var required []string
		for _, other := range slices.Sorted(maps.Keys(e.Requires)) {
			if _, ok := lock.Skills[other]; ok && other != name {
				required = append(required, refOf(other))
			}
		}
		doc.add(componentOf(refOf(name), library, lockfile.Pin{Name: name, Entry: e}), required)
		if e.Requested != nil {
			direct = append(direct, refOf(name))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(lock.Presets)) {
		// The key may hold a user name, so the ref has a number.
		ref, p := fmt.Sprintf("preset:%d", len(doc.Components)), lock.Presets[key]
		doc.add(componentOf(ref, data, lockfile.Pin{Name: path.Base(p.Path), Entry: p.Entry()}), nil)
		direct = append(direct, ref)
	}
	return direct
}

func componentOf(ref string, kind componentType, pin lockfile.Pin) component {
	c := component{Ref: ref, Type: kind, Name: pin.Name, Version: pin.Version, PURL: purl(pin), Licenses: licenses(pin.License)}
	note := func(name, value string) {
		if value != "" {
			c.Properties = append(c.Properties, property{"skillpm:" + name, value})
		}
	}
	if digits, ok := strings.CutPrefix(pin.Hash, "h1:"); ok {
		sum, _ := base64.StdEncoding.DecodeString(digits) // the lock has only valid ones
		c.Hashes = []hash{{"SHA-256", hex.EncodeToString(sum)}}
		note("hash:of", "the sorted list of the installed files and their SHA-256 digests")
	}
	note("hash", pin.Hash)
	switch address := addressOf(pin.Entry); {
	case address != "" && pin.Commit != "":
		c.References = []reference{{"vcs", address}}
	case address != "":
		c.References = []reference{{"distribution", address}}
	case strings.HasPrefix(string(pin.Source), "."): // any other path is of one machine
		note("source:local", string(pin.Source))
	}
	note("source:type", sourceType(pin.Entry))
	note("source:path", pin.Path)
	note("source:name", pin.UpstreamName)
	note("source:digest", pin.Digest)
	note("git:tag", pin.Tag)
	note("git:commit", pin.Commit)
	note("git:tree", pin.Tree)
	if pin.Requested != nil {
		note("plugin", pin.Requested.Plugin)
	}
	for _, capability := range pin.Capabilities {
		note("capability", string(capability))
	}
	for _, glob := range pin.Exclude {
		note("exclude", glob)
	}
	if pin.Patch != nil {
		p := patch{Type: "unofficial"}
		p.Diff.URL = (&url.URL{Path: pin.Patch.File}).String()
		c.Pedigree = &pedigree{[]patch{p}}
		note("patch:hash", pin.Patch.Hash)
		note("patch:base", pin.Patch.Base)
	}
	return c
}

func sourceType(e lockfile.Entry) string {
	if e.IsFolder() {
		return "folder"
	}
	return cmp.Or(string(e.Type), "git")
}

// addressOf returns the URL that e is fetched from, or "" if it is on this machine.
func addressOf(e lockfile.Entry) string {
	u := forge.URL(e.Source)
	if u == nil {
		return ""
	}
	if artifact, err := url.Parse(e.URL); err == nil && e.URL != "" {
		u, artifact.User = artifact, nil
	}
	return u.String()
}

// commonLicenses are in every version of the schema's list of ids. SPDX's own list
// is ahead of that, so any other licence is written as an expression.
var commonLicenses = strings.Fields(`0BSD AGPL-3.0 AGPL-3.0-only AGPL-3.0-or-later Apache-2.0 BSD-2-Clause BSD-3-Clause
	BUSL-1.1 CC-BY-4.0 CC-BY-NC-4.0 CC-BY-NC-SA-4.0 CC-BY-SA-4.0 CC0-1.0 EPL-2.0 GPL-2.0 GPL-2.0-only GPL-2.0-or-later
	GPL-3.0 GPL-3.0-only GPL-3.0-or-later ISC LGPL-2.1 LGPL-3.0 MIT MIT-0 MPL-2.0 Unlicense`)

func licenses(expression string) []licenseChoice {
	switch {
	case expression == "":
		return nil
	case slices.Contains(commonLicenses, expression):
		return []licenseChoice{{License: &licenseID{expression}}}
	}
	return []licenseChoice{{Expression: expression}}
}

// purl returns a skill's package URL. GitHub and Bitbucket have types of their
// own. Anything else is generic, with its address as a qualifier.
func purl(pin lockfile.Pin) string {
	name, version, qualifier := "generic/"+cmp.Or(pin.UpstreamName, pin.Name), pin.Version, ""
	switch address, home := addressOf(pin.Entry), forge.Home(pin.Source); {
	case home == nil:
	case pin.Commit == "":
		qualifier = "?download_url=" + escape(address)
	case (home.Host == "github.com" || home.Host == "bitbucket.org") && strings.Count(home.Path, "/") == 2:
		kind, _, _ := strings.Cut(home.Host, ".")
		name, version = kind+strings.ToLower(home.Path), pin.Commit
	default:
		qualifier = "?vcs_url=" + escape("git+"+address+"@"+pin.Commit)
	}
	escapePath := func(p string) string { return strings.ReplaceAll(escape(p), "%2F", "/") }
	text := "pkg:" + escapePath(name)
	if version != "" {
		text += "@" + escape(version)
	}
	text += qualifier
	if pin.Path != "" && pin.Path != "." {
		text += "#" + escapePath(pin.Path)
	}
	return text
}

// escape percent-encodes a part of a package URL.
func escape(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), "%3A", ":")
}

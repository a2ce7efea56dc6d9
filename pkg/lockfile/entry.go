package lockfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An Entry pins one skill. Its fields are written in this order: what a reviewer
// reads comes first on the line, and the ids and hashes come last.
type Entry struct {
	// Version is the tag's, a pseudo-version, or the start of Digest. A local
	// folder has no Version, Tag, Commit or Tree.
	Version string `json:"version,omitempty"`

	Source       manifest.Location  `json:"source"` // a full URL, or a path relative to the manifest
	Type         manifest.Type      `json:"type,omitempty"`
	Path         string             `json:"path,omitempty"`
	UpstreamName string             `json:"upstreamName,omitempty"` // if not the installed name
	Capabilities []skill.Capability `json:"capabilities,omitempty"`

	// License is an SPDX expression. Terms without an SPDX id are
	// "LicenseRef-Proprietary" or "LicenseRef-Unidentified". It is empty if the
	// skill declares none, or was locked by a release that recorded none.
	License string `json:"license,omitempty"`

	// Requested is what the manifest asked for. It is nil for a skill that
	// is here only because another requires it.
	Requested *Requested `json:"requested,omitempty"`

	Tokens      skill.Tokens           `json:"tokens"` // for the reader; never makes a lock stale
	Executables []string               `json:"executables,omitempty"`
	Exclude     manifest.Globs         `json:"exclude,omitempty"`
	Requires    map[string]Requirement `json:"requires,omitempty"`
	Patch       *Patch                 `json:"patch,omitempty"`

	// CRLF lists the files of a local folder that have CRLF line ends. It lets
	// skillpm rebuild the locked bytes after git has converted a checkout.
	CRLF []string `json:"crlf,omitempty"`

	Tag    string `json:"tag,omitempty"`
	Commit string `json:"commit,omitempty"`

	// Tree is empty for a skill with a symlink that leaves its folder, since
	// the folder's id doesn't cover the target.
	Tree string `json:"tree,omitempty"`

	// URL is where a site serves the skill: its artifact, or else the index that
	// lists its files. It is left out if it may hold a secret.
	URL string `json:"url,omitempty"`
	// Digest stands in for Commit and Tree where the source has no history. It
	// identifies the skill as published, before any exclusion, renaming or patch.
	Digest string `json:"digest,omitempty"`

	Hash string `json:"hash"` // of the installed files: see [skill.Files.Hash]
}

// A Pin is an entry and its name.
type Pin struct {
	Name string
	Entry
}

// Requested says how a version is chosen. Empty, it is the default branch.
type Requested struct {
	Version string `json:"version,omitempty"`
	Ref     string `json:"ref,omitempty"`
	Page    string `json:"page,omitempty"`

	// Plugin and Marketplace are set if a marketplace chooses the commit.
	Plugin      string `json:"plugin,omitempty"`
	Marketplace string `json:"marketplace,omitempty"`
}

// RequestedBy returns what s asks for.
func RequestedBy(s manifest.Source) *Requested {
	return &Requested{Version: s.Version, Ref: s.Ref, Page: s.Page, Plugin: s.Plugin.Name, Marketplace: s.Plugin.Marketplace}
}

func (r Requested) String() string {
	switch {
	case r.Version != "":
		return r.Version
	case r.Plugin != "":
		return "the plugin " + r.Plugin + " as " + r.Marketplace + " pins it"
	case r.Ref+r.Page != "":
		return "#" + r.Ref + r.Page
	}
	return "the default branch"
}

// A Patch pins the local changes that are part of Entry.Hash.
type Patch struct {
	File string `json:"file"`
	Hash string `json:"hash"` // "sha256:" and the file's digest in hexadecimal
	Base string `json:"base"` // the skill's hash without the patch
}

// A Requirement is one skill's dependency on another. If Source is empty, it
// names a skill in the same commit of the same source, whose content is Tree.
// If that source has no history, any version of the skill will do.
type Requirement struct {
	Source  manifest.Location `json:"source,omitempty"`
	Path    string            `json:"path,omitempty"`
	Version string            `json:"version,omitempty"`
	Ref     string            `json:"ref,omitempty"`
	Tree    string            `json:"tree,omitempty"`
}

// IsFolder reports whether e is read from a local folder, which pins nothing.
func (e Entry) IsFolder() bool { return e.Commit == "" && e.Type == "" }

// ContentID returns what identifies the skill's files at its source, if anything does.
func (e Entry) ContentID() string { return cmp.Or(e.Tree, e.Digest) }

// SetContentID records the ID of the skill's files at its source.
func (e *Entry) SetContentID(id string) {
	if e.Type == "" {
		e.Tree = id
	} else {
		e.Digest = id
	}
}

// AsSource returns a manifest source for this skill that allows its current
// version and later ones.
func (e Entry) AsSource() manifest.Source {
	src := manifest.Source{Location: e.Source.Short(), Type: e.Type, Path: e.Path}
	if e.Tag != "" {
		src.Version = ">=" + e.Version
	}
	return src
}

// Equal reports whether two entries would be written alike.
func (e Entry) Equal(other Entry) bool { return e.Hash == other.Hash && encodesAlike(e, other) }

// Validate refuses an entry with an unsafe or malformed field. Anyone can edit
// a lock, so [Parse] calls it on every entry.
func (e Entry) Validate() error {
	if err := checkPlace(e.Source, e.Path); err != nil {
		return err
	}
	if err := e.Type.Check(e.Source); err != nil {
		return err
	}
	switch {
	case e.Type == "" && e.Digest+e.URL != "":
		return errors.New(`it has a "digest" or a "url", but no "type"`)
	case e.Type != "" && e.Commit+e.Tree+e.Tag != "":
		return fmt.Errorf("a %s has no commit, tree or tag", e.Type)
	case e.Type != "" && !IsDigest(e.Digest):
		return errors.New(`"digest" is not "sha256:" and 64 hex digits`)
	case e.URL != "" && (e.Type != manifest.Site || !e.Source.MayLockURL(e.URL)):
		return errors.New(`"url" must be a site's HTTPS address, without a query or a user`)
	case e.IsFolder() && (!e.Source.IsLocal() || e.Tree != ""), e.Commit != "" && !isObjectID(e.Commit):
		return errors.New(`"commit" is not a whole commit id`)
	case !e.IsFolder() && e.Path == "":
		return errors.New(`"path" is missing`)
	case e.Tree != "" && !isObjectID(e.Tree):
		return errors.New(`"tree" is not a whole tree id`)
	case !isHash(e.Hash), e.Patch != nil && !isHash(e.Patch.Base):
		return errors.New(`the hash is not "h1:" and 44 characters of base64`)
	case e.Patch != nil && skill.CheckPath(withoutParents(e.Patch.File)) != nil:
		return errors.New("the patch is not a file inside the project, or one of a preset")
	}
	for name, r := range e.Requires {
		if err := skill.CheckFolderName(name); err != nil {
			return fmt.Errorf("it requires %q, which cannot be a skill's name: %w", name, err)
		}
		if r.Source == "" {
			continue
		}
		if err := checkPlace(r.Source, r.Path); err != nil {
			return err
		}
		if !e.MayRequire(r.Source) {
			return fmt.Errorf("it requires the local path %s, which a remote skill may not", r.Source)
		}
	}
	return nil
}

// MayRequire reports whether the skill may depend on one at location. A remote
// skill may not depend on a path on this machine.
func (e Entry) MayRequire(location manifest.Location) bool {
	return !location.OnThisMachine() || e.IsFolder() || e.Source.OnThisMachine() && !location.IsLocal()
}

// withoutParents drops each leading "../", which the patch of an inherited skill may have.
func withoutParents(file string) string {
	for strings.HasPrefix(file, "../") {
		file = file[len("../"):]
	}
	return file
}

func checkPlace(location manifest.Location, path string) error {
	s, err := manifest.ParseSource(string(location))
	if err != nil {
		return err
	}
	if s != (manifest.Source{Location: location}) || location != location.Full() {
		return errors.New(`"source" is not a full URL or a path`)
	}
	if clean, err := manifest.CleanPath(path); err != nil || clean != path {
		return fmt.Errorf("the path %q is not a plain path inside its source", path)
	}
	return nil
}

func isObjectID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// IsDigest reports whether s is "sha256:" and 64 lower-case hexadecimal digits.
func IsDigest(s string) bool {
	digits, ok := strings.CutPrefix(s, "sha256:")
	return ok && len(digits) == 64 && isObjectID(digits)
}

func isHash(s string) bool {
	digits, ok := strings.CutPrefix(s, "h1:")
	sum, err := base64.StdEncoding.DecodeString(digits)
	return ok && err == nil && len(sum) == sha256.Size
}

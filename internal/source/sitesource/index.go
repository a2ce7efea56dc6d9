package sitesource

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	schemaV2     = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
	indexName    = "/index.json"
	maxIndexSize = 16 << 20
)

// indexFolders lists where a site may have its index, best first. Either
// version of the index may be in either folder.
var indexFolders = []string{"/.well-known/agent-skills", "/.well-known/skills"}

// errNoIndex is in the error for a site that has no index.
var errNoIndex = errors.New("has no index of skills")

// indexAddresses lists where the index of location may be. A location with a
// path never falls back to the index at the root of its host.
func indexAddresses(location manifest.Location) []string {
	var addresses []string
	for _, folder := range indexFolders {
		if base := strings.TrimSuffix(string(location), indexName); strings.HasSuffix(base, folder) {
			return []string{base + indexName}
		}
		addresses = append(addresses, string(location)+folder+indexName)
	}
	return addresses
}

// An index is a site's list of skills, and its [source.Snapshot]. A skill's
// path is its name in the index.
type index struct {
	source.AtCurrent
	site    *Site
	address *url.URL // as it was asked for
	base    *url.URL // after redirects

	hasDigests bool // it is version 0.2
	entries    map[string]entry
	others     []source.NearMiss

	listing source.ListingMemo
}

// An entry is one skill of an index.
type entry struct {
	Name  string   `json:"name"`
	Files []string `json:"files"` // only in version 0.1

	Type   artifactType `json:"type"`
	URL    string       `json:"url"`
	Digest source.ID    `json:"digest"`
}

type artifactType string

const (
	oneFile   artifactType = "skill-md"
	anArchive artifactType = "archive"
)

// findIndex returns the index at the first address that has one.
func (s *Site) findIndex(ctx context.Context) (*index, error) {
	none := diag.New(diag.RepoNotFound, "%s %w", s.Address, errNoIndex).WithHint("check the address of the site")
	for _, address := range indexAddresses(s.Address) {
		found, err := s.indexAt(ctx, address)
		switch diag.CodeOf(err) {
		case diag.AccessDenied: // some hosts answer so for any file that they lack
			none.Code, none.Hint = diag.AccessDenied, diag.Split(err)[0].Hint
		case diag.NotFound:
		default:
			return found, err
		}
		none.WithDetails(err.Error())
	}
	return nil, none
}

func (s *Site) indexAt(ctx context.Context, address string) (*index, error) {
	return s.indexes.Do(address, func() (*index, error) {
		u, err := url.Parse(address)
		if err != nil {
			return nil, diag.New(diag.InvalidSource, "%w", err)
		}
		file, err := s.save(ctx, u, maxIndexSize)
		if err != nil {
			return nil, err
		} else if file.IsWebPage {
			return nil, diag.New(diag.NotFound, "%s is a web page", address)
		}
		data, err := os.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		found := &index{site: s, address: u, base: file.URL, entries: map[string]entry{}}
		if err := found.parse(data); err != nil {
			return nil, diag.New(diag.InvalidSource, "cannot read the index %s: %w", address, err)
		}
		return found, nil
	})
}

func (x *index) parse(data []byte) error {
	var top struct {
		Schema *string         `json:"$schema"`
		Skills json.RawMessage `json:"skills"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &top); err != nil {
		return err
	}
	if x.hasDigests = top.Schema != nil; x.hasDigests && *top.Schema != schemaV2 {
		return fmt.Errorf("its $schema is %.200q, which this skillpm does not know; a newer skillpm may", *top.Schema)
	}
	if top.Skills == nil {
		return errors.New(`it has no "skills"`)
	}
	var entries []entry
	if err := json.Unmarshal(top.Skills, &entries); err != nil {
		return err
	}
	for _, e := range entries {
		if err := skill.CheckFolderName(e.Name); err != nil {
			return fmt.Errorf("%.100q cannot be a skill's name: %w", e.Name, err)
		}
		switch {
		case x.Has(e.Name):
			return fmt.Errorf("it lists %s twice", e.Name)
		case x.hasDigests && e.Type == "":
			return fmt.Errorf(`%s has no "type"`, e.Name)
		case x.hasDigests && e.Type != oneFile && e.Type != anArchive:
			// The specification has clients pass over the types that they do not know.
			x.others = append(x.others, source.NearMiss{Path: e.Name, Reason: fmt.Sprintf("is left out: its type is %.100q, which is not a skill's", e.Type)})
		default:
			x.entries[e.Name] = e
		}
	}
	return nil
}

// Fingerprint implements [source.Fingerprinter]. Only an index of version 0.2
// has the digests for it.
func (x *index) Fingerprint() source.ID {
	if !x.hasDigests {
		return ""
	}
	h := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(x.entries)) {
		fmt.Fprintf(h, "%q %q\n", name, x.entries[name].Digest)
	}
	return source.ID(fmt.Sprintf("sha256:%x", h.Sum(nil)))
}

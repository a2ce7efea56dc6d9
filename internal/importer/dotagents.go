package importer

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// dotagents installs what agents.toml lists, and deletes any other skill that is
// in agents.lock. So a skill has to leave both files. Git usually ignores the lock.

func dotagentsFormat(home string) format {
	dir := cmp.Or(os.Getenv("DOTAGENTS_HOME"), filepath.Join(home, ".agents"))
	return format{
		tool: Dotagents, read: readDotagents, forget: forgetDotagents,
		project:  []string{"agents.lock", "agents.toml"},
		personal: []string{filepath.Join(dir, "agents.lock"), filepath.Join(dir, "agents.toml")},
	}
}

type dotagentsLock struct {
	Skills map[string]dotagentsEntry `toml:"skills"`
}

type dotagentsEntry struct {
	Source string `toml:"source"`
	URL    string `toml:"resolved_url"`
	Path   string `toml:"resolved_path"`
	Ref    string `toml:"resolved_ref"`
	Commit string `toml:"resolved_commit"`
}

type dotagentsConfig struct {
	DefaultHost string             `toml:"defaultRepositorySource,omitempty"`
	Skills      []dotagentsRequest `toml:"skills"`
}

// A dotagentsRequest names one skill, or all of a source with the name "*".
type dotagentsRequest struct {
	Name    string   `toml:"name"`
	Source  string   `toml:"source"`
	Ref     string   `toml:"ref,omitempty"`
	Path    string   `toml:"path,omitempty"`
	Exclude []string `toml:"exclude,omitempty"`
}

func decodeDotagents(files []File) (lock dotagentsLock, config dotagentsConfig, _ error) {
	err := cmp.Or(inFile(files[0], toml.Unmarshal(files[0].text(), &lock)), inFile(files[1], toml.Unmarshal(files[1].text(), &config)))
	return lock, config, err
}

func readDotagents(files []File) (records []Record, _ error) {
	lock, config, err := decodeDotagents(files)
	if err != nil {
		return nil, err
	}
	entries := map[string]dotagentsEntry{}
	for _, request := range config.Skills {
		if request.Name != "*" {
			entries[request.Name] = dotagentsEntry{Source: request.Source, Ref: request.Ref, Path: request.Path}
		}
	}
	maps.Copy(entries, lock.Skills)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		r := Record{Tool: Dotagents, Name: name, Folder: name, Commit: source.ID(entries[name].Commit)}
		r.Source, r.Err = entries[name].source(name, config.DefaultHost)
		records = append(records, r)
	}
	return records, nil
}

func (e dotagentsEntry) source(name, defaultHost string) (manifest.Source, error) {
	if dir, ok := strings.CutPrefix(e.Source, "path:"); ok {
		if dir = path.Clean(dir); dir == ".agents/skills/"+name || dir == "skills/"+name {
			return manifest.Source{}, nil
		}
		return localSource(dir)
	}
	if e.URL != "" && e.Path == "" && e.Commit == "" {
		return siteSource(e.URL)
	}
	address, ref := strings.TrimPrefix(e.Source, "git:"), ""
	if !strings.Contains(address, ":") {
		address, ref, _ = strings.Cut(address, "@")
		if defaultHost == "gitlab" {
			address = "https://gitlab.com/" + address
		}
	}
	return gitSource(cmp.Or(e.URL, address), cmp.Or(e.Ref, ref), e.Path)
}

func forgetDotagents(files []File, names map[string]bool) (Rewrite, error) {
	lock, _, err := decodeDotagents(files)
	if err != nil {
		return Rewrite{}, err
	}
	leaving, stays := map[string][]string{}, map[string]bool{} // by source
	for _, name := range slices.Sorted(maps.Keys(lock.Skills)) {
		if from := lock.Skills[name].Source; names[name] {
			leaving[from] = append(leaving[from], name)
		} else {
			stays[from] = true
		}
	}
	after := slices.Clone(files)
	after[0].Data = editTables(files[0].text(), func(table []byte) []byte {
		var one dotagentsLock
		if toml.Unmarshal(table, &one) == nil && len(one.Skills) == 1 && names[slices.Collect(maps.Keys(one.Skills))[0]] {
			return nil
		}
		return table
	})
	after[1].Data = editTables(files[1].text(), func(table []byte) []byte {
		var one dotagentsConfig
		if !bytes.HasPrefix(bytes.TrimSpace(table), []byte("[[")) || toml.Unmarshal(table, &one) != nil || len(one.Skills) != 1 {
			return table
		}
		request := &one.Skills[0]
		isAffected := request.Name == "*" && len(leaving[request.Source]) > 0
		switch {
		case names[request.Name], isAffected && !stays[request.Source]:
			return nil
		case isAffected:
			request.Exclude = append(request.Exclude, leaving[request.Source]...)
			table, _ = toml.Marshal(one) // it holds only strings
		}
		return table
	})
	// A skill that was not written as a table of its own is still there.
	left, err := readDotagents(after)
	rewrite := Rewrite{Texts: [][]byte{after[0].Data, after[1].Data}}
	for _, r := range left {
		if names[r.Name] {
			rewrite.Kept = append(rewrite.Kept, r.Name)
		}
	}
	return rewrite, err
}

// editTables replaces each table of a TOML file with what edit returns. The
// comments between tables stay, which they would not if the file were encoded again.
func editTables(text []byte, edit func(table []byte) []byte) []byte {
	if text == nil {
		return nil
	}
	edited := []byte{}
	var table, between []byte
	flush := func() {
		if table = edit(table); table == nil {
			between = bytes.TrimLeft(between, "\r\n")
		}
		edited, table, between = append(append(edited, table...), between...), nil, nil
	}
	for line := range bytes.Lines(text) {
		trimmed := bytes.TrimSpace(line)
		if len(trimmed) == 0 || trimmed[0] == '#' {
			between = append(between, line...)
			continue
		}
		if trimmed[0] == '[' {
			flush()
		}
		table, between = append(append(table, between...), line...), nil
	}
	flush()
	return edited
}

package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

type marketplaceJSON struct {
	Metadata struct {
		PluginRoot string `json:"pluginRoot"`
	} `json:"metadata"`
	Plugins []json.RawMessage `json:"plugins"` // a bad entry must not spoil the others
}

type entryJSON struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Source      json.RawMessage `json:"source"` // a path, or a sourceJSON
	Strict      *bool           `json:"strict"`
	components
}

type sourceJSON struct {
	Kind string `json:"source"`
	Repo string `json:"repo"`
	URL  string `json:"url"`
	Path string `json:"path"`
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
}

func readMarketplace(file skill.File, agent manifest.Agent, isRemote bool) ([]Plugin, error) {
	m, err := decode[marketplaceJSON](file)
	if err != nil {
		return nil, err
	}
	if len(m.Plugins) > maxPlugins {
		return nil, &skill.LimitError{What: "it", Limit: "10,000 plugins"}
	}
	var plugins []Plugin
	for _, raw := range m.Plugins {
		var e entryJSON
		err := json.Unmarshal(raw, &e)
		if e.Name == "" {
			continue // nobody can ask for it
		}
		p := Plugin{Name: e.Name, Description: e.Description, Agent: agent, Marketplace: file.Path, entry: e.components}
		if err == nil {
			err = p.readSource(e.Source, m.Metadata.PluginRoot)
		}
		if err == nil && isRemote && p.Repository != "" && p.Repository.OnThisMachine() {
			err = errors.New("it is at a file URL, which a remote marketplace may not name")
		}
		if err != nil {
			p.Repository, p.Err = "", diag.New(diag.InvalidSource, "%w", err)
		}
		// Entries that share the marketplace's root also share its skills folder.
		p.exclusive = len(e.Skills) > 0 && (e.Strict != nil && !*e.Strict || p.Repository == "" && p.Dir == ".")
		plugins = append(plugins, p)
	}
	return plugins, nil
}

// readSource sets the plugin's Repository, Ref and Dir.
func (p *Plugin) readSource(raw json.RawMessage, pluginRoot string) error {
	s := sourceJSON{Kind: "local"}
	if json.Unmarshal(raw, &s.Path) != nil && json.Unmarshal(raw, &s) != nil {
		return errors.New(`its "source" is neither a path nor an object`)
	}
	dir := "."
	switch address := cmp.Or(s.URL, s.Repo); {
	case s.Kind == "command":
		return errors.New("it is made by running a command, which skillpm never does")
	case s.Kind == "local" && s.Path == "":
		return errors.New(`its "source" has no path`)
	case s.Kind == "local":
		if !strings.HasPrefix(s.Path, ".") {
			dir = cmp.Or(pluginRoot, dir)
		}
	case s.Kind != "github" && s.Kind != "url" && s.Kind != "git-subdir":
		return fmt.Errorf("its source is of the kind %q, which skillpm does not support", s.Kind)
	case address == "." || strings.HasPrefix(address, "./"):
		dir = address
	default:
		if err := p.readRepository(address, s); err != nil {
			return err
		}
	}
	var ok bool
	if p.Dir, ok = below(dir, s.Path); !ok || path.IsAbs(p.Dir) {
		return fmt.Errorf("its path %q leads out of the repository", p.Dir)
	}
	return nil
}

func (p *Plugin) readRepository(address string, s sourceJSON) error {
	spec, err := manifest.ParseSource(address)
	switch {
	case err != nil:
		return err
	case spec.Location.IsLocal():
		return errors.New("it is at a local path outside the marketplace")
	case spec != manifest.Source{Location: spec.Location}:
		return errors.New("its address is not that of a repository")
	case s.SHA != "" && (len(s.SHA) != 40 && len(s.SHA) != 64 || strings.Trim(s.SHA, "0123456789abcdefABCDEF") != ""):
		return errors.New(`its "sha" is not a whole commit id`)
	}
	p.Repository, p.Ref = spec.Location.Short(), cmp.Or(s.SHA, s.Ref)
	if p.Ref != "" {
		_, err = manifest.ParseSource(string(p.Repository) + "#" + p.Ref)
	}
	return err
}

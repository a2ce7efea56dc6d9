package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/yamlnode"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// apm installs packages, each of which may deploy several skills and other
// files. It deletes what its lock lists as deployed, even through a link, so an
// imported skill's files have to leave the lock. A package leaves apm.yml only
// when it has nothing else to deploy.

func apmFormat(home string) format {
	return format{
		tool: Apm, read: readApm, forget: forgetApm,
		project:  []string{"apm.lock.yaml", "apm.yml"},
		personal: []string{filepath.Join(home, ".apm", "apm.lock.yaml"), filepath.Join(home, ".apm", "apm.yml")},
	}
}

type apmLock struct {
	Packages []apmPackage `yaml:"dependencies"`
	// Own lists what apm deployed from the project's own .apm folder.
	Own []string `yaml:"local_deployed_files"`
	// Servers are MCP servers, by the name of the package that brought each.
	Servers map[string]string `yaml:"mcp_config_provenance"`
}

type apmPackage struct {
	Name        string   `yaml:"name"`
	Repo        string   `yaml:"repo_url"`
	Host        string   `yaml:"host"`
	Port        int      `yaml:"port"`
	IsInsecure  bool     `yaml:"is_insecure"`
	Kind        string   `yaml:"source"`
	LocalPath   string   `yaml:"local_path"`
	VirtualPath string   `yaml:"virtual_path"`
	Ref         string   `yaml:"resolved_ref"`
	Tag         string   `yaml:"resolved_tag"`
	Constraint  string   `yaml:"constraint"`
	Commit      string   `yaml:"resolved_commit"`
	Parent      string   `yaml:"resolved_by"`
	Deployed    []string `yaml:"deployed_files"`
}

func decodeApm(files []File) (lock apmLock, lockDoc, configDoc yaml.Node, _ error) {
	err := cmp.Or(inFile(files[0], yaml.Unmarshal(files[0].text(), &lockDoc)), inFile(files[1], yaml.Unmarshal(files[1].text(), &configDoc)))
	if err == nil && !lockDoc.IsZero() {
		err = inFile(files[0], lockDoc.Decode(&lock))
	}
	return lock, lockDoc, configDoc, err
}

func readApm(files []File) (records []Record, _ error) {
	lock, _, _, err := decodeApm(files)
	if err != nil {
		return nil, err
	}
	for _, p := range lock.Packages {
		for _, name := range deployedSkills(p.Deployed) {
			r := Record{Tool: Apm, Name: name, Folder: name, Commit: source.ID(p.Commit), Range: p.Constraint}
			r.Source, r.Err = p.source()
			records = append(records, r)
		}
	}
	for _, name := range deployedSkills(lock.Own) {
		records = append(records, Record{Tool: Apm, Name: name, Folder: name, Err: fmt.Errorf("%w: apm builds it from this project's own files", ErrUnsupported)})
	}
	return records, nil
}

// source returns the package's folder, which is the skill's or holds it.
func (p apmPackage) source() (manifest.Source, error) {
	switch {
	case p.Kind == "local":
		return localSource(p.LocalPath)
	case p.Kind != "":
		return manifest.Source{}, fmt.Errorf("%w, but from an apm %s", ErrUnsupported, p.Kind)
	}
	address := p.Repo
	if !strings.Contains(address, ":") {
		scheme, host := "https://", cmp.Or(p.Host, "github.com")
		if p.IsInsecure {
			scheme = "http://"
		}
		if p.Port != 0 {
			host += ":" + strconv.Itoa(p.Port)
		}
		address = scheme + host + "/" + strings.TrimPrefix(address, host+"/")
	}
	if p.Constraint != "" {
		p.Ref = p.Tag
	}
	return gitSource(address, p.Ref, p.VirtualPath)
}

// deployedSkill returns the skill that a deployed path belongs to, or "".
func deployedSkill(file string) string {
	_, below, _ := strings.Cut("/"+file, "/skills/")
	name, _, _ := strings.Cut(below, "/")
	return name
}

func deployedSkills(files []string) (names []string) {
	for _, file := range files {
		if name := deployedSkill(file); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func forgetApm(files []File, names map[string]bool) (rewrite Rewrite, _ error) {
	lock, lockDoc, configDoc, err := decodeApm(files)
	if err != nil {
		return rewrite, err
	}
	isImported := func(file string) bool { return names[deployedSkill(file)] }
	isNeeded := map[string]bool{}
	for _, p := range lock.Packages {
		if p.Parent != "" && slices.ContainsFunc(p.Deployed, func(file string) bool { return !isImported(file) }) {
			isNeeded[p.Parent] = true
		}
	}
	for _, name := range lock.Servers {
		isNeeded[name] = true
	}

	packages, gone := child(&lockDoc, "dependencies"), map[string]bool{}
	var keptPackages []*yaml.Node
	for i, p := range lock.Packages {
		imported := slices.DeleteFunc(slices.Clone(p.Deployed), func(file string) bool { return !isImported(file) })
		isEmptied := len(imported) > 0 && len(imported) == len(p.Deployed) && !isNeeded[p.Repo] && !isNeeded[p.Name]
		if isEmptied && (gone[p.Parent] || p.Parent == "" && p.leave(&configDoc)) {
			gone[p.Repo] = true
			continue
		}
		keptPackages, rewrite.Kept = append(keptPackages, packages.Content[i]), append(rewrite.Kept, deployedSkills(imported)...)
		removeItems(child(packages.Content[i], "deployed_files"), 1, func(n *yaml.Node) bool { return isImported(n.Value) })
		removeItems(child(packages.Content[i], "deployed_file_hashes"), 2, func(n *yaml.Node) bool { return isImported(n.Value) })
	}
	packages.Content = keptPackages
	removeItems(child(&lockDoc, "deployments"), 1, func(n *yaml.Node) bool { return isImported(child(n, "value").Value) })

	rewrite.Texts = make([][]byte, len(files))
	if rewrite.Texts[0], err = encodeYAML(&lockDoc); err == nil && len(gone) > 0 {
		rewrite.Texts[1], err = encodeYAML(&configDoc)
	}
	return rewrite, err
}

// leave removes the package from apm.yml, and reports whether it was found there.
func (p apmPackage) leave(config *yaml.Node) (found bool) {
	want := strings.ToLower(strings.TrimSuffix(p.Repo+"/"+p.VirtualPath, "/"))
	for _, section := range []string{"dependencies", "devDependencies"} {
		removeItems(child(child(config, section), "apm"), 1, func(n *yaml.Node) bool {
			address, _, _ := strings.Cut(cmp.Or(n.Value, child(n, "git").Value), "#")
			typed := strings.Trim(strings.TrimSuffix(address, ".git")+"/"+child(n, "path").Value, "/")
			is := typed == p.LocalPath && typed != "" || strings.HasSuffix("/"+strings.ReplaceAll(strings.ToLower(typed), ":", "/"), "/"+want)
			found = found || is
			return is
		})
	}
	return found
}

// child returns the value of a key in a mapping or a document, or an empty node.
func child(n *yaml.Node, key string) *yaml.Node {
	if n.Kind == yaml.DocumentNode {
		n = n.Content[0]
	}
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return yamlnode.Unalias(n.Content[i+1])
		}
	}
	return &yaml.Node{}
}

// removeItems removes items from a sequence, whose items are 1 node wide, or
// from a mapping, whose items are 2 wide. remove gets the first node of each.
func removeItems(n *yaml.Node, width int, remove func(*yaml.Node) bool) {
	var kept []*yaml.Node
	for item := range slices.Chunk(n.Content, width) {
		if !remove(item[0]) {
			kept = append(kept, item...)
		}
	}
	n.Content = kept
}

func encodeYAML(doc *yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(doc), encoder.Close())
	return text.Bytes(), err
}

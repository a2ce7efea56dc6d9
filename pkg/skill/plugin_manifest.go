package skill

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
)

// isPluginManifest reports whether a folded path is Claude Code's plugin manifest.
func isPluginManifest(folded string) bool {
	return strings.HasSuffix("/"+folded, "/.claude-plugin/plugin.json")
}

func isMarketplace(folded string) bool {
	return strings.HasSuffix("/"+folded, "/.claude-plugin/marketplace.json")
}

// anyManifest matches the manifest of any agent, such as .codex-plugin/plugin.json.
var anyManifest = lazy.Regexp(`(?:^|/)\.(?:[a-z]+-)?plugin/plugin\.json$`)

// descriptiveKeys are the keys of a manifest or a marketplace that load and run nothing.
var descriptiveKeys = strings.Fields(`$schema name displayName version description author owner homepage
	repository license keywords category tags metadata defaultEnabled strict interface`)

// isInertKey reports whether a key of a plugin's manifest is known to start
// nothing. A key that only says where the plugin's Markdown lies is inert,
// because those files are inspected in turn.
func isInertKey(key string, value json.RawMessage) bool {
	if key == "skills" || key == "commands" || key == "agents" {
		paths, ok := jsonStrings(value)
		return ok && !slices.ContainsFunc(paths, func(p string) bool { return !isLocalPath(p) })
	}
	return slices.Contains(descriptiveKeys, key)
}

// isLocalPath reports whether a path in a manifest plainly stays in its plugin.
func isLocalPath(p string) bool {
	return !path.IsAbs(p) && !strings.ContainsAny(p, `\:$~*?`) && !slices.Contains(strings.Split(p, "/"), "..")
}

// jsonStrings reads a string, or a list of strings.
func jsonStrings(value json.RawMessage) (list []string, ok bool) {
	var one string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &one) == nil {
		return []string{one}, true
	}
	err := json.Unmarshal(value, &list)
	return list, err == nil
}

// capabilityOfKey returns the capability of a manifest key that is not inert.
func capabilityOfKey(key string) Capability {
	switch strings.ToLower(key) {
	case "hooks", "monitors":
		return Hooks
	case "mcpservers", "lspservers":
		return Servers
	}
	return Plugin
}

// manifestRunners reports each key of a plugin's manifest that is not inert.
func manifestRunners(data []byte) []runner {
	members, ok := jsonMembers(data)
	if !ok {
		return unparsedConfig(Hooks, data)
	}
	var runners []runner
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !isInertKey(key, members[key]) {
			runners = append(runners, memberRunner(capabilityOfKey(key), data, key, members[key])...)
		}
	}
	return runners
}

// A marketplace lists plugins. Each entry is a manifest with a source.
type marketplace struct {
	members    map[string]json.RawMessage
	entries    []map[string]json.RawMessage
	pluginRoot string // the folder that a bare source is relative to
}

func parseMarketplace(data []byte) (m marketplace, ok bool) {
	if m.members, ok = jsonMembers(data); !ok {
		return m, false
	}
	metadata, _ := jsonMembers(m.members["metadata"])
	if root, _ := jsonStrings(metadata["pluginRoot"]); len(root) == 1 {
		m.pluginRoot = root[0]
	}
	list, listed := m.members["plugins"]
	return m, isLocalPath(m.pluginRoot) && (!listed || json.Unmarshal(list, &m.entries) == nil)
}

// localSource returns the folder of a marketplace entry, if it is in the skill.
func localSource(entry map[string]json.RawMessage) (string, bool) {
	if source, ok := jsonStrings(entry["source"]); ok && len(source) == 1 && isLocalPath(source[0]) {
		return source[0], true
	}
	return "", false
}

// marketplaceRunners reports each key of a marketplace, and of its entries,
// that is not inert. A source outside the skill cannot be inspected, so it counts.
func marketplaceRunners(data []byte) []runner {
	m, ok := parseMarketplace(data)
	if !ok {
		return unparsedConfig(Plugin, data)
	}
	delete(m.members, "plugins")
	var runners []runner
	for _, members := range append(m.entries, m.members) {
		_, isLocal := localSource(members)
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if inert := isInertKey(key, members[key]) || key == "source" && isLocal; !inert {
				runners = append(runners, memberRunner(Plugin, data, key, members[key])...)
			}
		}
	}
	return runners
}

func serverRunners(data []byte) []runner { return configRunners(Servers, data) }
func hookRunners(data []byte) []runner   { return configRunners(Hooks, data) }

// configRunners reads a file that declares hooks or servers. Agents use
// different keys for those, so every key counts except descriptive ones.
func configRunners(c Capability, data []byte) []runner {
	members, ok := jsonMembers(data)
	if !ok {
		return unparsedConfig(c, data)
	}
	var runners []runner
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if describes := (key == "$schema" || key == "description") && members[key][0] == '"'; !describes {
			runners = append(runners, memberRunner(c, data, key, members[key])...)
		}
	}
	return runners
}

func jsonMembers(data []byte) (members map[string]json.RawMessage, ok bool) {
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &members)
	return members, err == nil
}

func memberRunner(c Capability, data []byte, key string, value json.RawMessage) []runner {
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil || slices.Contains([]string{"{}", "[]", `""`, "null"}, compact.String()) {
		return nil
	}
	at := max(0, bytes.Index(data, []byte(`"`+key+`"`)))
	line, column := textpos.NewCursor(string(data), 1).At(at)
	return []runner{{c, line, column, key + ": " + compact.String()}}
}

// unparsedConfig counts the whole of a file that is not a JSON object, since
// an agent's parser may forgive more.
func unparsedConfig(c Capability, data []byte) []runner {
	text := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
	if text == "" {
		return nil
	}
	return []runner{{c, 1, 1, text}}
}

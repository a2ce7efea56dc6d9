package skill

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

func isPluginManifest(folded string) bool {
	return strings.HasSuffix("/"+folded, "/.claude-plugin/plugin.json")
}

func (fs Files) pluginFolders() map[string]bool {
	folders := map[string]bool{}
	for _, f := range fs {
		if folded := Fold(f.Path); isPluginManifest(folded) {
			folders[path.Dir(path.Dir(folded))] = true
		}
	}
	return folders
}

// pluginRunners finds the hooks and servers that a plugin manifest declares.
// Its other keys, such as the version, run nothing.
func pluginRunners(data []byte) []runner {
	members, ok := jsonMembers(data)
	if !ok {
		return unparsedConfig(Hooks, data)
	}
	var runners []runner
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch strings.ToLower(key) {
		case "hooks", "monitors":
			runners = append(runners, memberRunner(Hooks, data, key, members[key])...)
		case "mcpservers", "lspservers":
			runners = append(runners, memberRunner(Servers, data, key, members[key])...)
		}
	}
	return runners
}

func serverRunners(data []byte) []runner { return configRunners(Servers, data) }
func hookRunners(data []byte) []runner   { return configRunners(Hooks, data) }

// configRunners reads a file that exists to declare hooks or servers. Agents
// differ on the key that they sit under, so every key counts but those that describe.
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
	line, column := NewCursor(string(data), 1).At(at)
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

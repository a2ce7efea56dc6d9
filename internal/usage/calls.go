package usage

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/segmentio/encoding/json"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/skill"
)

// names finds skills in text.
type names struct {
	folders map[string]string // by the folder's name and the frontmatter's
	phrases []string          // the names that are more than one word
}

func newNames(skills []Skill) names {
	n := names{folders: map[string]string{}}
	for _, s := range skills {
		if s.Alias != "" {
			n.folders[s.Alias] = s.Name
		}
	}
	for _, s := range skills {
		n.folders[s.Name] = s.Name
		if strings.ContainsFunc(s.Name, endsWord) {
			n.phrases = append(n.phrases, s.Name)
		}
	}
	return n
}

func endsWord(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.*", r)
}

// words splits a command into its words, and each path into its elements.
func words(text string) []string { return strings.FieldsFunc(text, endsWord) }

// within lists the skills that text names anywhere.
func (n names) within(text string) (found []string) {
	for word := range strings.FieldsFuncSeq(text, endsWord) {
		if folder, ok := n.folders[word]; ok {
			found = append(found, folder)
		}
	}
	for _, phrase := range n.phrases {
		if strings.Contains(text, phrase) {
			found = append(found, phrase)
		}
	}
	return found
}

// mentionsSkill is a quick test that a call could load a skill. It leaves out the
// first letter, so that it finds both "skill" and "Skill".
func mentionsSkill(call []byte) bool {
	return bytes.Contains(call, []byte("kill")) || bytes.Contains(call, []byte("KILL"))
}

// writers are the agents' tools that may name a SKILL.md without showing it.
var writers = []string{"Edit", "MultiEdit", "Write", "Glob", "TodoWrite", "Agent", "Task", "apply_patch", "update_plan", "spawn_agent"}

// loadedByCall lists the skills that a call of a tool loads. dir is the working folder.
func (n names) loadedByCall(tool string, arguments []byte, dir string) []string {
	if slices.Contains(writers, tool) || !mentionsSkill([]byte(tool)) && !mentionsSkill(arguments) {
		return nil
	}
	var args struct {
		Skill, Name, Workdir, Path string
		FilePath                   string `json:"file_path"`
		Command, Cmd               commandLine
	}
	_ = json.Unmarshal(arguments, &args) // another tool may give these members other types
	switch command := string(args.Command + args.Cmd); {
	case tool == "Skill":
		return []string{strings.TrimPrefix(args.Skill+command, "/")}
	case isOurTool(tool):
		return []string{args.Name}
	case command != "":
		return n.loadedByScript(command, dir+"/"+args.Workdir)
	}
	if file := cmp.Or(args.FilePath, args.Path); file != "" {
		return append(n.opened(file), folderOf(file))
	}
	return n.loadedByScript(string(arguments), dir) // some other tool that may read a file or a resource
}

// isOurTool reports whether a tool of `skillpm mcp` that loads a skill has that
// name. Agents put the server's name, which the user chooses, before it.
func isOurTool(name string) bool {
	return strings.HasSuffix(name, "use_skill") || strings.HasSuffix(name, "read_skill_file")
}

// A commandLine is given as a string, or as a list such as ["bash", "-c", "…"].
type commandLine string

func (c *commandLine) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	if len(list) == 3 && strings.HasPrefix(list[1], "-") && strings.HasSuffix(list[1], "c") {
		list = list[2:]
	}
	*c = commandLine(strings.Join(list, " "))
	return nil
}

// commandEnd separates the commands of a shell script, even within JavaScript.
var commandEnd = lazy.Regexp(`[;&|\n]|\bcmd"?:`)

// nonPrinting are the commands that may name a SKILL.md without printing it.
var nonPrinting = []string{"ls", "find", "stat", "wc", "test", "rm", "mv", "cp", "touch", "chmod", "git add", "git rm", "git commit"}

// loadedByScript lists the skills that a script loads. It does not parse the
// shell's grammar, and where it cannot tell it counts a load.
func (n names) loadedByScript(script, dir string) (loaded []string) {
	if !mentionsSkill([]byte(script)) {
		return nil
	}
	indirect := false
	for _, command := range commandEnd().Split(script, -1) {
		w := words(command)
		nested := strings.Contains(command, "$(") || strings.Contains(command, "-exec") || strings.Contains(script, "xargs")
		if len(w) == 0 || !nested && (slices.Contains(nonPrinting, w[0]) || slices.Contains(nonPrinting, strings.Join(w[:min(2, len(w))], " "))) {
			continue
		}
		if !isSkillpm(w[0]) {
			loaded = append(loaded, n.opened(command)...)
		}
		for i, word := range w {
			switch {
			case word == "show" && slices.ContainsFunc(w[:i], isSkillpm) && !slices.Contains(w, "--meta"), isOurTool(word):
				_, arguments, _ := strings.Cut(command, word)
				found := n.within(arguments)
				loaded, indirect = append(loaded, found...), indirect || len(found) == 0
			case word != skill.FileName:
			case i > 0 && n.folders[w[i-1]] != "" && !strings.Contains(command, "}/"):
				loaded = append(loaded, w[i-1])
			case i > 0 && strings.Contains(w[i-1], "*") && w[0] == "cat":
				loaded = append(loaded, n.matching(w[i-1])...)
			default:
				indirect = true
			}
		}
	}
	if indirect { // as after cd, or in a loop
		loaded = append(append(loaded, n.within(script)...), lastElement(slashed(dir)))
	}
	return loaded
}

// inSkillsFolder matches a path into a folder of skills, up to the skill's name.
var inSkillsFolder = lazy.Regexp(`(?i)skills[/\\]+(?:\.[/\\]+)*([\pL\pN_.*?-]+)`)

// opened lists the skills whose folders the paths in text lead into. An agent that
// reads a skill's reference or runs its script is using it. A path through every
// skill, as in skills/*/SKILL.md, is a search.
func (n names) opened(text string) (found []string) {
	for _, m := range inSkillsFolder().FindAllStringSubmatch(text, -1) {
		if m[1] != "*" && m[1] != "**" {
			found = append(found, n.matching(m[1])...)
		}
	}
	return found
}

// matching lists the skills whose names match a shell pattern.
func (n names) matching(pattern string) (found []string) {
	if !strings.ContainsAny(pattern, "*?") {
		return []string{pattern}
	}
	for name := range n.folders {
		if ok, _ := path.Match(pattern, name); ok {
			found = append(found, name)
		}
	}
	return found
}

func isSkillpm(word string) bool { return strings.Contains(word, "skillpm") }

// pageHeader matches the start of a skill as skillpm prints it, in Markdown or in
// JSON, inside any depth of JSON strings.
var pageHeader = lazy.Regexp(`Skill: ([^\\"]+)(?:\\+r)?\\+nFolder: |folder\\+": ?\\+"[^"]*/([^/\\"]+)\\+"`)

// printedSkills lists the skills whose instructions skillpm printed in a tool's
// output, which is JSON. Only this shows what `skillpm match --load` chose.
func printedSkills(output []byte) (found []string) {
	if !bytes.Contains(output, []byte("nFolder: ")) && !bytes.Contains(output, []byte(`"folder\`)) {
		return nil
	}
	for _, m := range pageHeader().FindAllSubmatch(output, -1) {
		found = append(found, string(m[1])+string(m[2]))
	}
	return found
}

func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }

func lastElement(dir string) string { return path.Base(strings.TrimSpace(dir)) }

// folderOf returns the name of the folder of a SKILL.md, or "" for another file.
func folderOf(file string) string {
	if dir, ok := strings.CutSuffix(slashed(file), "/"+skill.FileName); ok {
		return lastElement(dir)
	}
	return ""
}

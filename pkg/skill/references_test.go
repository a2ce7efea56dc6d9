package skill_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func TestUnresolvedReferences(t *testing.T) {
	body := func(text string) tree { return tree{"SKILL.md": text, "scripts/x.py": ""} }
	for _, c := range []struct {
		files tree
		want  string
	}{
		{body("\n[a](../../references/checks.md#top) [again](../../references/checks.md)"), "outside-folder SKILL.md:2 ../../references/checks.md"},
		{body("Read `../other/SKILL.md`."), "outside-folder SKILL.md:1 ../other/SKILL.md"},
		{body("```sh\ncd .\npython ../../scripts/y.py\n```"), "outside-folder SKILL.md:3 ../../scripts/y.py"},
		{body("sh ${CLAUDE_SKILL_DIR}/../../a.sh"), "outside-folder SKILL.md:1 ../../a.sh"},
		{body("Run `\"${CLAUDE_PLUGIN_ROOT}\"/scripts/scan.sh`"), "plugin-root SKILL.md:1 scripts/scan.sh"},
		{body("Run $CLAUDE_PLUGIN_ROOT/skills/old/scripts/x.py."), "plugin-root SKILL.md:1 skills/old/scripts/x.py"},
		{plugin("{}", "SKILL.md", "${CLAUDE_PLUGIN_ROOT}/a.sh ${CLAUDE_PLUGIN_ROOT}/b.sh", "a.sh", ""), "absent SKILL.md:1 b.sh"},
		{body("[a](a%20b.md)\n`python scripts/y.py`\n${CLAUDE_SKILL_DIR}/assets/<name>.png"), "absent SKILL.md:1 a b.md; absent SKILL.md:2 scripts/y.py; absent SKILL.md:3 assets"},
		{body("```\npython ~/.claude/skills/old/scripts/x.py\n```"), "own-name SKILL.md:2 scripts/x.py"},
		{body("[x](../old/scripts/x.py)"), "own-name SKILL.md:1 scripts/x.py"},
		{tree{"SKILL.md": "See docs/a.md", "docs/a.md": "[b](b.md)", "docs/b.md": "[c](../../c.md)", "README.md": "[l](../../LICENSE.md)"}, "outside-folder docs/b.md:1 ../c.md"},
		{body("[x](scripts/x.py) `./scripts/x.py` ${CLAUDE_SKILL_DIR}/scripts/x.py [u](https://example.com/a.md) [i](../../issues)"), ""},
		{body("`cd ../app` `../../etc/passwd`\n```js\nimport a from '../scripts/a.js'\n```"), ""},
		{body("# Writing a plugin\n## Plugin hooks\n`${CLAUDE_PLUGIN_ROOT}/scripts/example.sh`"), ""},
	} {
		found, err := c.files.files().UnresolvedReferences("old")
		var got []string
		for _, r := range found {
			got = append(got, fmt.Sprintf("%s %s:%d %s", r.Kind, r.File, r.Line, r.Path))
		}
		if err != nil || strings.Join(got, "; ") != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.files, got, err, c.want)
		}
	}
}

func TestReferenceKeepsTargetAndNamesSibling(t *testing.T) {
	found, err := tree{"SKILL.md": "[a](./../other/SKILL.md)"}.files().UnresolvedReferences("old")
	want := skill.Reference{Kind: skill.OutsideFolder, File: "SKILL.md", Line: 1, Target: "./../other/SKILL.md", Path: "../other/SKILL.md"}
	if err != nil || len(found) != 1 || found[0] != want {
		t.Fatalf("got %+v, %v; want %+v", found, err, want)
	}
	if name, ok := found[0].Sibling(); !ok || name != "other" {
		t.Errorf("got the sibling %q, %v", name, ok)
	}
}

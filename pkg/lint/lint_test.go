package lint_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

type tree map[string]string

const valid = "---\nname: alpha\ndescription: Sorts mail, a thing of labels.\n---\n"

func (tr tree) check(t *testing.T, cfg lint.Config) lint.Report {
	t.Helper()
	var files skill.Files
	for name, text := range tr {
		files = append(files, skill.NewFile(name, []byte(text), false))
	}
	files.Sort()
	report, err := lint.Check("alpha", files, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func summary(r lint.Report) string {
	var found []string
	for _, f := range r.Findings {
		found = append(found, fmt.Sprintf("%s %s%d:%d", f.Rule, strings.TrimPrefix(f.File+":", "SKILL.md:"), f.Line, f.Column))
	}
	return strings.Join(found, ", ")
}

func file(text string) tree         { return tree{"SKILL.md": text} }
func body(text string) tree         { return file(valid + text) }
func swap(old, with string) tree    { return file(strings.Replace(valid, old, with, 1)) }
func key(line string) tree          { return swap("labels.\n", "labels.\n"+line+"\n") }
func words(n int) string            { return strings.Repeat("a ", n) }
func beside(name, text string) tree { return tree{"SKILL.md": valid, name: text} }

func described(text string) tree { return swap("Sorts mail, a thing of labels.", text) }

// random follows the prefix of a token, so that this file holds none.
const random = "R8nQ2vLx7TzK4mWc9YbH3dFs6JpA5uEgN1oZ"

var cases = []struct {
	tree       tree
	want, says string
}{
	{tree{"skill.md": valid}, "skill-file skill.md:1:1", "rename it to SKILL.md"},
	{body(words(1 << 20)), "size-limit 1:1", "1 MiB"},
	{key("a: &a [*a]"), "size-limit 1:1", "aliases"},
	{tree{"SKILL.md": valid, "a.md": "", "A.md": ""}, "unsafe-path 1:1", "collide"},
	{body("caf\xe9"), "invalid-utf8 5:4", "0xE9"},
	{file("\xff\xfe-\x00-\x00-\x00"), "invalid-utf8 1:1", "save the file as UTF-8"},
	{file("\uFEFF" + valid), "byte-order-mark 1:1", "Codex"},
	{file("\n" + valid), "leading-blank-line 1:1", ""},
	{file("# Title"), "frontmatter-missing 1:1", ""},
	{file("---\nname: alpha\n"), "frontmatter-unclosed 1:1", ""},
	{key("@x"), "invalid-yaml 4:1", ""},
	{swap("a thing", "this: that"), "unquoted-value 3:14", "Copilot"},
	{key("argument-hint: [a]"), "unquoted-value 4:16", "Copilot"},
	{key("argument-hint: [file] and more"), "unquoted-value 4:16", ""},
	{swap("a thing of labels.", "fast #ops room"), "lost-text 3:31", `"#ops room"`},
	{swap("a thing of labels.", "one\n  two # of 3"), "lost-text 4:7", ""},
	{key("color: #fff"), "lost-text 4:8", ""},
	{swap("Sorts mail, a thing of labels.", `"The #ops chat room" # why`), "", ""},
	{key("model: opus # why\nmetadata: # later"), "", ""},
	{key("name: alpha"), "duplicate-key 4:1", "line 2"},
	{key("metadata: {a: b, a: c}"), "duplicate-key 4:18", ""},
	{swap("name: alpha\n", ""), "name-missing 1:1", "Gemini"},
	{swap("alpha", "Alpha"), "name-format 2:7, name-mismatch 2:7", "upper-case"},
	{swap("alpha", strings.Repeat("a", 65)), "name-length 2:7, name-mismatch 2:7", "Codex"},
	{swap("alpha", "技能"), "name-not-ascii 2:7, name-mismatch 2:7", "Copilot"},
	{swap("Sorts mail, a thing of labels.", `" "`), "description-missing 3:14", "Codex"},
	{swap("Sorts mail, a thing of labels.", strings.Repeat("é", 1024)), "", ""},
	{swap("Sorts mail, a thing of labels.", strings.Repeat("é", 1025)), "description-length 3:14", "1025"},
	{key("compatibility: " + strings.Repeat("é", 500)), "", ""},
	{key("compatibility: " + strings.Repeat("é", 501)), "compatibility-length 4:16", ""},
	{swap("Sorts mail, a thing of labels.", "[a, b]"), "field-type 3:14", "a list"},
	{key("metadata: text"), "field-type 4:11", ""},
	{key(`user-invocable: "no"`), "vendor-field-type 4:17", "true or false"},
	{key("disable-model-invocation: true\nallowed-tools: [Read]\nmetadata: {a: {b: c}}\nagents: x\nmode: x\ncontent: x\ntools: x"), "", ""},
	{key("allowed_tools: Read"), "misspelt-key 4:1", "allowed-tools"},
	{key("disable-model-invokation: true"), "misspelt-key 4:1", "disable-model-invocation"},
	{key("licence: MIT"), "misspelt-key 4:1", "license"},
	{key("mdoel: x"), "misspelt-key 4:1", "model"},
	{key("skillpm-requires: x"), "misspelt-key 4:1", "under metadata"},
	{swap("a thing", "a <side-panel> thing"), "upload-refused 3:14", "<side-panel>"},
	{swap("a thing", "a thing in > 5 files"), "upload-refused 3:14", "< or >"},
	{swap("alpha", "claude-notes"), "name-mismatch 2:7, upload-refused 2:7", ""},
	{described("Helps."), "description-vague 3:14", "too little"},
	{described("Helps with documents"), "description-vague 3:14", ""},
	{described("A good tool for various tasks"), "description-vague 3:14", ""},
	{described("帮助用户"), "description-vague 3:14", ""},
	{described("生成每周报告"), "", ""},
	{described("把网页转为PDF"), "", ""},
	{described("Deploys.\ndisable-model-invocation: true"), "", ""},
	{described(lint.PlaceholderDescription), "placeholder 3:14", "skillpm new"},
	{body("# T\n\n" + lint.PlaceholderBody), "placeholder 7:1", "instructions"},
	{body("Run `awk '{print $1}'`.\nIt costs $2.50."), "argument-text 5:18", `line 6): write \$1`},
	{body("It costs $2.50."), "argument-text 5:10", "$2"},
	{body(`\$1, $100, $1x and $HOME`), "", ""},
	{body("Fix $0, given $ARGUMENTS"), "", ""},
	{file(key("argument-hint: issue")["SKILL.md"] + "Fix $0"), "", ""},
	{body("a\n```sh\nls\n"), "fence-unclosed 6:1", ""},
	{body("```md\n```sh\nls\n```\n```\ntext"), "fence-unclosed 9:1", "longer"},
	{body("````md\n```sh\n```\n````\n~~~\n```\n~~~\n```a``` b\n- ```sh\n  ls\n  ```"), "", ""},
	{body("Read `references/format.md`, and `references/format.md`."), "file-missing 5:7", "references/format.md"},
	{tree{"SKILL.md": valid + "`python scripts/b.py` or `scripts/a.py`", "scripts/a.py": ""}, "file-missing 5:9", "scripts/b.py"},
	{body("Run `scripts/build.sh`.\nCreate `references/a.md`.\nSee `references/<x>.md`.\n```\n`references/b.md`\n```"), "", ""},
	{body("Before writing the report, read `references/a.md`."), "file-missing 5:34", ""},
	{body("Read this skill's `references/a.md:12`."), "file-missing 5:20", ""},
	{body("| Create a chart | `references/a.md` |"), "file-missing 5:21", ""},
	{body("See the pdf skill's `references/a.md`."), "", ""},
	{body("1. ```sh\n   ls\n   ```\n\n```\ntext"), "fence-unclosed 9:1", ""},
	{body("```diff\n+ ```\n```\n```\ntext"), "fence-unclosed 8:1", ""},
	{described(`"[TODO: Explain what the skill does and when to use it.]"`), "placeholder 3:14", "template"},
	{body("?auth=Bearer%20ghp_" + random), "leaked-secret 5:16", ""},
	{body("sk_live_" + "4eC39HqLyjWDarhtT657a835"), "", ""},
	{beside(".env", "\nTOKEN=ghp_"+random), "leaked-secret .env:2:7", "GitHub"},
	{body("sk-ant-api03-" + random + random + random), "leaked-secret 5:1", "Anthropic"},
	{beside("id", "-----BEGIN RSA PRIVATE KEY-----\n"+random+random), "leaked-secret id:1:1", "private key"},
	{body("ghp_" + strings.Repeat("x", 36) + " AKIAIOSFODNN7" + "EXAMPLE\n-----BEGIN PRIVATE KEY-----\n...\nhighp_" + random), "", ""},
	{body(words(5000)), "", ""},
	{body(words(5001)), "body-tokens 5:1", "5001 tokens (o200k_base), over the limit of 5000"},
	{body("# T\n## Small\n" + words(2000) + "\n## Big\n" + words(4000)), "body-tokens 5:1", `are "Big" (4003), "Small" (2003)`},
	{body(strings.Repeat("a\n", 500)), "", ""},
	{body(strings.Repeat("a\n", 501)), "body-lines 5:1", ""},
	{body("\n  See [a](gone.md#top)."), "link-broken 6:7", "gone.md"},
	{body("![a][b]\n\n[b]: <no such.png>"), "link-broken 5:1", "no such.png"},
	{body("`[a](x.md)` [b](https://example.com/x) [c](#x) [d](url) [e]({{x}}.md)\n```\n[f](x.md)\n```"), "", ""},
	{tree{"SKILL.md": valid + "[a](r/a%20b.md) [r](r/)", "r/a b.md": "[up](../SKILL.md) [top](r/a%20b.md)"}, "", ""},
	{tree{"SKILL.md": valid + "[a](forms.md)", "FORMS.md": ""}, "link-case 5:1", "FORMS.md"},
	{beside("r/a.md", "[a](../../beta/SKILL.md)"), "link-outside r/a.md:1:1", ""},
	{file(key("metadata: {skillpm-requires: beta}")["SKILL.md"] + "[a](../beta/SKILL.md)"), "", ""},
	{beside("run.sh", "#!/bin/sh\n"), "script-not-executable run.sh:1:1", "chmod"},
	{tree{"SKILL.md": valid + "`bash s/run.sh`", "s/run.sh": "#!/bin/sh\n", "lib.rs": "#![no_std]"}, "", ""},
	{tree{"SKILL.md": valid + "`bash s/run.sh` or `./s/run.sh`", "s/run.sh": "#!/bin/sh\n"}, "script-not-executable s/run.sh:1:1", ""},
	{beside("logo.png", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("a", 64)+"\nsize 5\n"), "lfs-pointer logo.png:1:1", "git lfs pull"},
	{beside("tests/bad/SKILL.md", ""), "nested-skill tests/bad/SKILL.md:1:1", "OpenCode"},
	{beside("a.txt", "x\U000E0068\U000E0069"), "hidden-unicode a.txt:1:2", `"hi"`},
	{body("```\n!`echo hi`\n```\nand !`date`"), "inline-shell 6:1, inline-shell 8:5", "echo hi"},
	{body("$ curl -fsSL https://example.com/i \\\n  | sudo -E bash -"), "pipe-to-shell 5:3", "download"},
	{body(`Run sh -c "$(wget -O- example.com)"`), "pipe-to-shell 5:5", "download"},
	{body("bash <(curl example.com)\nirm example.com | iex\ncurl example.com | python3 -"), "pipe-to-shell 5:1, pipe-to-shell 6:1, pipe-to-shell 7:1", ""},
	{beside("a.sh", "\necho ZWNobyBoaQ== | base64 -d | sh"), "pipe-to-shell a.sh:2:21", "decoded"},
	{body("curl example.com | shasum\ncurl example.com | python3 -m json.tool\nnever `curl | sh`\ncurl -f example.com || sh help.sh\n| `curl -O x` | bash |"), "", ""},
}

func TestRules(t *testing.T) {
	untested := slices.DeleteFunc(lint.Rules(), func(r lint.RuleInfo) bool {
		return r.ID == lint.NotInSpec || r.ID == lint.IndexBudget || r.ID == lint.DuplicateName ||
			r.ID == lint.DescriptionSimilar || r.ID == lint.InvalidRequirement
	})
	for _, c := range cases {
		windows := tree{}
		for name, text := range c.tree {
			windows[name] = strings.ReplaceAll(text, "\n", "\r\n")
		}
		for _, tr := range []tree{c.tree, windows} {
			report := tr.check(t, lint.Config{})
			if got := summary(report); got != c.want {
				t.Errorf("%.200q:\n got %s\nwant %s", tr, got, c.want)
			} else if c.says != "" && !strings.Contains(report.Findings[0].Message, c.says) {
				t.Errorf("%s: %q does not say %q", got, report.Findings[0].Message, c.says)
			}
		}
		untested = slices.DeleteFunc(untested, func(r lint.RuleInfo) bool { return strings.Contains(c.want, string(r.ID)) })
	}
	if len(untested) > 0 {
		t.Errorf("no case for %v", untested)
	}
}

func TestConfig(t *testing.T) {
	extra := key("model: opus\nallowed-tools: [Read]\nmetadata: {a: {b: c}, d: e}")
	if got, want := summary(extra.check(t, lint.Config{Spec: true})), "not-in-spec 4:1, not-in-spec 5:16, not-in-spec 6:15"; got != want {
		t.Errorf("Spec: got %s, want %s", got, want)
	}
	cfg := lint.Config{MaxBodyTokens: 10, Severities: map[lint.Rule]lint.Severity{lint.BodyTokens: lint.Warning}}
	if got := body(words(11)).check(t, cfg).Findings; len(got) != 1 || got[0].Severity != lint.Warning {
		t.Errorf("Severities: got %+v", got)
	}
	cfg.Allow = []lint.Rule{lint.BodyTokens}
	if got := body(words(11)).check(t, cfg); len(got.Findings) != 0 || got.Tokens.Body != 11 {
		t.Errorf("Allow: got %+v", got)
	}
}

func TestFindingsOfOneRuleAreBounded(t *testing.T) {
	found := beside("a.md", strings.Repeat("[a](gone.md)\n", 1000)).check(t, lint.Config{}).Findings
	if len(found) != 200 || !strings.Contains(found[199].Message, "not shown") {
		t.Errorf("got %d findings, the last %+v", len(found), found[len(found)-1])
	}
}

func BenchmarkHostileBody(b *testing.B) {
	for name, unit := range map[string]string{"links": "[a](b.md)", "unclosed": "[a](", "lists": "- ", "emphasis": "a* _b\n", "commands": " !`a`", "downloads": "curl a | -a "} {
		files := skill.Files{skill.NewFile("SKILL.md", []byte(valid+strings.Repeat(unit, 1_000_000/len(unit))+"[a](b.md)"), false)}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := lint.Check("alpha", files, lint.Config{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestTogether(t *testing.T) {
	a, b, c := file(valid).check(t, lint.Config{}), swap("a thing", words(50)).check(t, lint.Config{}), lint.Report{Name: "other"}
	members := []lint.Member{{Path: "x/alpha", Report: &a}, {Path: "y/alpha", Report: &b}, {Path: "other", Report: &c}}
	lint.CheckNames(members)
	lint.CheckIndex(members, 60, 60)
	lint.CheckIndex(members, 61, 60)
	got := summary(a) + "; " + summary(b) + "; " + summary(c)
	if want := "duplicate-name 2:7; duplicate-name 2:7, index-budget 3:14; "; got != want || !strings.Contains(a.Findings[0].Message, "y/alpha") {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSimilarDescriptions(t *testing.T) {
	const template = " patterns for routing, models, forms, caching, queues, security, testing and deployment."
	var members []lint.Member
	add := func(name, trigger string) {
		members = append(members, lint.Member{Path: name, Report: &lint.Report{Name: name}, Trigger: trigger})
	}
	add("first", "Reviews pull requests for bugs and style.")
	add("weekly", "根据提交记录生成每周工作报告，并发送给团队负责人")
	add("django", "Django"+template)
	add("laravel", "Laravel"+template)
	add("reply", "Reply to a message in its thread.")
	add("reply-all", "Reply-all to a message in its thread.")
	add("manual", "")
	add("hidden", "")
	for i := range 10_000 {
		add(fmt.Sprint("s", i), fmt.Sprint("S", i, template))
	}
	add("second", "Review a pull request for style and bugs")
	add("report", "根据提交记录生成每周工作报告，并发送给团队的负责人。")
	lint.CheckDescriptions(members)
	var got []string
	for _, m := range members {
		if len(m.Report.Findings) > 0 {
			got = append(got, m.Path)
		}
	}
	if want := []string{"first", "weekly", "second", "report"}; !slices.Equal(got, want) {
		t.Errorf("got %.20q, want %q", got[:min(len(got), 10)], want)
	}
}

func TestEveryRuleIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/lint.md")
	if err != nil {
		t.Fatal(err)
	}
	var got, want []string
	for _, m := range regexp.MustCompile("(?m)^\\| `([a-z0-9-]+)` \\| (error|warning|off) \\|").FindAllStringSubmatch(string(page), -1) {
		got = append(got, m[1]+" "+m[2])
	}
	for _, r := range lint.Rules() {
		want = append(want, fmt.Sprint(r.ID, " ", r.Severity))
	}
	if !slices.Equal(got, want) {
		t.Errorf("docs/lint.md has\n%q, want\n%q", got, want)
	}
}

package mcpserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/pkg/tokens"
)

func manySkills(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		name := fmt.Sprintf("skill-%04d", i)
		files[name+"/SKILL.md"] = document(name, strings.Repeat(`Reviews "code" & 代码. `, 15), "Body.")
	}
	return files
}

func TestListingStaysWithinBudgetAndLimits(t *testing.T) {
	for _, n := range []int{3, 40, 400} {
		for _, budget := range []int{smallestBudget(), 450, 600, 1000, 0, 100_000} {
			c := connectWith(t, Config{Budget: budget}, manySkills(n))
			if budget == 0 {
				budget = DefaultBudget
			}
			list := must(c.ListTools(t.Context(), nil))
			answer := `{"jsonrpc":"2.0","id":1000,"result":` + string(must(json.Marshal(list))) + "}\n"
			if cost := tokens.Count(answer); cost > budget || len(list.Tools) != 3 {
				t.Errorf("%d skills: %d tokens, for a budget of %d:\n%s", n, cost, budget, answer)
			}
			instructions, index := c.InitializeResult().Instructions, list.Tools[2].Description
			if len(instructions) > 2048 || len(index) > 2048 {
				t.Errorf("%d skills: too long:\n%s\n%s", n, instructions, index)
			}
			c.wantText(instructions, "find_skills", "use_skill")
			if listed := strings.Count(index, "\n- "); listed < n && index != noIndex {
				c.wantText(index, fmt.Sprintf("Not listed: %d of %d skills. To find them, call find_skills.", n-listed, n))
				if strings.Contains(answer, `"enum"`) {
					t.Errorf("an enum would hide the skills that are not listed:\n%s", answer)
				}
			}
		}
	}
}

func TestOnDemandSkillIsFoundButNotListed(t *testing.T) {
	c := connect(t, map[string]string{
		"git/SKILL.md":        document("git", "Rebases branches.", "Rebase."),
		"rare-tides/SKILL.md": document("rare-tides", "Predicts tides.", "Ask the moon."),
	})
	skills := must(mcp.CallCustomMethod[*mcp.ParamsBase, *listResult](t.Context(), c.ClientSession, "skills/list", &mcp.ParamsBase{})).Skills
	lists := fmt.Sprint(c.useSkill(), c.InitializeResult().Instructions, skills, string(must(json.Marshal(must(c.ListResources(t.Context(), nil))))))
	if strings.Contains(lists, "rare-tides") || strings.Contains(lists, `"enum"`) {
		t.Errorf("listed in:\n%s", lists)
	}
	c.wantText(lists, "- git: Rebases", "skill://git/SKILL.md", "topics include git, rare, tides")
	c.wantText(c.call("find_skills", `{"query": "predict the tides"}`), "rare-tides\t")
	c.wantText(c.call("use_skill", `{"name": "rare-tides"}`), "Ask the moon.")
	must(c.getSkill("skill://rare-tides/SKILL.md"))
}

func TestSearchSeesAnEditAtOnce(t *testing.T) {
	c := connect(t, manySkills(400))
	for _, word := range []string{"tides", "knots"} {
		c.write("skill-0007/SKILL.md", document("skill-0007", "Explains "+word+".", "Body."))
		c.wantText(c.call("find_skills", `{"query": "`+word+`"}`), "skill-0007\t")
	}
}

// Allocations stand in for time: reading or comparing a skill takes some.
func TestCallCostsTheSameAmongManySkills(t *testing.T) {
	calls := []struct{ tool, args, want string }{
		{"use_skill", `{"name": "skill-0007"}`, "Body."},
		{"use_skill", `{"name": "skil-0007"}`, "nearest first: skill-0007,"},
		{"use_skill", `{"name": "Skill 0007"}`, "nearest first: skill-0007,"},
		{"read_skill_file", `{"name": "skill-0007", "path": "SKILL.md"}`, "Body."},
	}
	measure := func(n int) (allocations []float64, sizes []int) {
		c := connect(t, manySkills(n))
		for _, call := range calls {
			text := c.call(call.tool, call.args)
			c.wantText(text, call.want)
			least := testing.AllocsPerRun(1, func() { c.call(call.tool, call.args) })
			for range 5 { // the watcher may run during one of them
				least = min(least, testing.AllocsPerRun(1, func() { c.call(call.tool, call.args) }))
			}
			allocations, sizes = append(allocations, least), append(sizes, len(text))
		}
		if found := c.call("find_skills", `{"query": "skill-0007 code review", "limit": 60000}`); tokens.Count(found) > maxMatchTokens {
			t.Errorf("%d skills: a search returned %d tokens", n, tokens.Count(found))
		}
		return allocations, sizes
	}
	few, short := measure(30)
	many, long := measure(3000)
	for i, call := range calls {
		if many[i] > 1.5*few[i] || long[i] > short[i]+10 {
			t.Errorf("%s: %v allocations and %d bytes among 30 skills, but %v and %d among 3,000", call.args, few[i], short[i], many[i], long[i])
		}
	}
}

func TestHugeInputIsRefusedBriefly(t *testing.T) {
	c := connect(t, manySkills(3))
	for _, size := range []int{100_000, 5 << 20} {
		huge := strings.Repeat("x", size)
		for _, args := range []string{`{"name": "%s"}`, `{"%s": 1}`, `{"name": "skill-0001", "section": "%s"}`} {
			if got := c.call("use_skill", fmt.Sprintf(args, huge)); !strings.HasPrefix(got, "error: ") || len(got) > maxErrorBytes+20 {
				t.Errorf("%s of %d bytes: got %d bytes: %.100s", args, size, len(got), got)
			}
		}
	}
	c.wantText(c.call("use_skill", `{"name": "`+strings.Repeat("x", 5<<20)+`"}`), "the limit is")
}

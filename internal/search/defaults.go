package search

// Publishers is the default list of sources, all on GitHub. Of identical copies
// the earliest is shown, so those who write their own skills come before
// collections. docs/search.md has the same list.
var Publishers = []string{
	"anthropics/skills",
	"anthropics/knowledge-work-plugins",
	"openai/skills",
	"google/skills",
	"googleworkspace/cli",
	"vercel-labs/agent-skills",
	"cloudflare/skills",
	"supabase/agent-skills",
	"hashicorp/agent-skills",
	"expo/skills",
	"getsentry/skills",
	"trailofbits/skills",
	"obra/superpowers",
	"mattpocock/skills",
	"addyosmani/agent-skills",
	"antfu/skills",
	"kepano/obsidian-skills",
	"coreyhaines31/marketingskills",
	"JimLiu/baoyu-skills",
	"K-Dense-AI/scientific-agent-skills",
	"wshobson/agents",
	"github/awesome-copilot",
}

package split

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// A kind is what a heading says about its section.
type kind int

const (
	reference kind = iota // looked up when needed
	topic                 // the heading does not say
	rule                  // to be read every time
)

var (
	// "Example workflow" is an example, and no workflow.
	exampleWords = lazy.Regexp(`(?i)^(examples?|samples?|appendix)\b|^示例|^附录`)
	ruleWords    = lazy.Regexp(`(?i)\b(rules?|must|never|always|critical|important|required|mandatory|safety|security|constraints?|guardrails?|principles?|laws?|` +
		`red flags?|warnings?|instructions|workflow|process|procedure|steps?|loop|phase|overview|quick ?start|when to|how it works|your task|do not|don't|before|checklist)\b|` +
		`规则|必须|禁止|原则|铁律|红线|重要|注意|安全|约束|流程|循环|步骤|概述|何时|工作原理|运作方式|清单|ルール|必須|原則|手順|概要|いつ|ワークフロー|セキュリティ`)
	referenceWords = lazy.Regexp(`(?i)\b(references?|examples?|samples?|templates?|appendix|troubleshooting|faq|glossary|api|schemas?|cheat ?sheet|recipes?|` +
		`patterns|catalog(ue)?|advanced|edge cases|resources|changelog|background|case stud(y|ies))\b|` +
		`参考|示例|例子|案例|模板|附录|故障|常见问题|术语|速查|高级|进阶|边缘|リファレンス|例|テンプレート|付録|トラブル|パターン`)
)

// classify sets the kind of each section. A heading that does not say takes its
// parent's kind, and a section with a rule inside counts as a rule.
func (b *body) classify() {
	title := b.title()
	for _, s := range b.sections {
		switch {
		case s != title && ruleWords().MatchString(s.Title) && !exampleWords().MatchString(s.Title):
			s.kind = rule
		case s != title && referenceWords().MatchString(s.Title):
			s.kind = reference
		case s.parent != nil:
			s.kind = s.parent.kind
		default:
			s.kind = topic
		}
	}
	for _, s := range slices.Backward(b.sections) {
		if s.kind == rule && s.parent != nil && s.parent.kind == topic {
			s.parent.kind = rule
		}
	}
}

const (
	// pointerTokens is about what a heading and its pointer cost.
	pointerTokens = 50
	// minTokens is the size of the smallest section that is worth a file.
	minTokens = 2 * pointerTokens
)

// A selection is a set of sections, none of which lies in another.
type selection []*section

func (sel selection) covers(s *section) bool {
	return slices.ContainsFunc(sel, func(chosen *section) bool { return chosen.covers(s.span) })
}

// with adds s, in place of any of its subsections.
func (sel selection) with(s *section) selection {
	if sel.covers(s) {
		return sel
	}
	return append(slices.DeleteFunc(slices.Clone(sel), func(inner *section) bool { return s.covers(inner.span) }), s)
}

func (sel selection) saving() (tokens int) {
	for _, s := range sel {
		tokens += s.tokens - pointerTokens
	}
	return tokens
}

// cost ranks selections. A rule that moves is as bad as four more files.
func (sel selection) cost() int {
	cost := len(sel)
	for _, s := range sel {
		if s.kind == rule {
			cost += 4
		}
	}
	return cost
}

// choose returns few sections that save about that many tokens, or else all
// that can move. It takes no section of a kind beyond worst.
func (b *body) choose(need int, worst kind) selection {
	candidates := slices.DeleteFunc(slices.Clone(b.sections), func(s *section) bool {
		return s.obstacle != "" || s.tokens < minTokens || s.kind > worst
	})
	weight := map[kind]int{reference: 300, topic: 100, rule: 40}
	slices.SortStableFunc(candidates, func(a, b *section) int { return cmp.Compare(b.tokens*weight[b.kind], a.tokens*weight[a.kind]) })

	var chosen selection
	for i, s := range candidates {
		if chosen.saving() >= need {
			break
		}
		// If one of its subsections is enough, the rest of the section can stay.
		for _, inner := range candidates[i+1:] {
			if s.covers(inner.span) && inner.kind <= s.kind && chosen.with(inner).saving() >= need {
				s = inner
			}
		}
		chosen = chosen.with(s)
	}
	// A late, heavy choice may have made an earlier one needless.
	for i := len(chosen) - 1; i >= 0; i-- {
		if chosen.saving()-chosen[i:i+1].saving() >= need {
			chosen = slices.Delete(chosen, i, i+1)
		}
	}
	return chosen
}

// isPointer reports whether s has nothing left but a pointer.
func (b *body) isPointer(s *section) bool {
	for line := range strings.Lines(strings.TrimSpace(b.text[s.End:s.end])) {
		isDefinition := slices.ContainsFunc(b.definitions, func(d definition) bool { return strings.Contains(b.text[d.start:d.end], strings.TrimSpace(line)) })
		if !isDefinition && !strings.Contains(line, "["+Folder+"/") && strings.TrimSpace(line) != "" {
			return false
		}
	}
	return strings.Count(b.text[s.End:s.end], "["+Folder+"/") == 1
}

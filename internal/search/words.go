package search

import (
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/terms"
)

// publishedAs maps words for office work to those that publishers use for it.
// People name the program where a description names the file format, and the
// ranker's Chinese word list, which is learned from programming guides, lacks these.
var publishedAs = map[string]string{
	"powerpoint": "pptx slides", "ppt": "pptx slides", "幻灯": "pptx", "文稿": "pptx slides",
	"word": "docx", "excel": "xlsx spreadsheet", "表格": "spreadsheet",
	"周报": "weekly status report", "日报": "daily standup update", "月报": "monthly status report",
	"纪要": "meeting minutes", "简历": "resume", "面试": "interview", "海报": "poster", "日程": "calendar", "日历": "calendar",
	"润色": "copy editing", "文案": "copywriting", "竞品": "competitor", "客服": "customer support", "报销": "expense",
}

// expand appends to a query the published words for those that it has.
func expand(query string) string {
	words := []string{query}
	for _, t := range terms.Of(query) {
		if more, ok := publishedAs[t.Word]; ok && !slices.Contains(words, more) {
			words = append(words, more)
		}
	}
	return strings.Join(words, " ")
}

package rank

import "github.com/skillpm/skillpm/internal/text/terms"

// publishedAs maps words to those that publishers use instead. People name the
// program where a description names the file format, and they use the nicknames
// of languages and tools. The Chinese word list, which is learned from programming
// guides, lacks the words for office work.
var publishedAs = map[string]string{
	"powerpoint": "pptx slides", "ppt": "pptx slides", "幻灯": "pptx", "文稿": "pptx slides",
	"簡報": "pptx slides", "excel": "xlsx spreadsheet", "表格": "spreadsheet",
	"周报": "weekly status report", "日报": "daily standup update", "月报": "monthly status report",
	"纪要": "meeting minutes", "简历": "resume", "面试": "interview", "海报": "poster", "日程": "calendar", "日历": "calendar",
	"润色": "copy editing", "文案": "copywriting", "竞品": "competitor", "客服": "customer support", "报销": "expense",
	"golang": "go", "k8s": "kubernetes", "js": "javascript", "ts": "typescript", "py": "python", "nodejs": "node", "reactjs": "react",
}

// synonyms returns the published words for those of a query.
func synonyms(query []terms.Term) (found []translation) {
	for _, t := range query {
		if words, ok := publishedAs[t.Word]; ok {
			for _, word := range terms.Of(words) {
				found = append(found, translation{stem: word.Text, weight: 1, from: t.Word})
			}
		}
	}
	return found
}

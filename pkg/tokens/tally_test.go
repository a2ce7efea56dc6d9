package tokens

import "testing"

func TestTallyCountsEveryPartAsCountDoes(t *testing.T) {
	const text = "# Title\n\nIt's\n's here:\n/path\n//\n  two  \n\n- 12\n345\r\n\u00A0\n中文。\n文\n```\n\n\n## End \n"
	tally := NewTally(text)
	if got, want := tally.Total(), Count(text); got != want {
		t.Errorf("Total() = %d, want %d", got, want)
	}
	for end := range len(text) + 1 {
		for start := range end + 1 {
			if got, want := tally.Count(start, end), Count(text[start:end]); got != want {
				t.Errorf("%q has %d tokens, want %d", text[start:end], got, want)
			}
		}
	}
}

package catalog

import (
	"fmt"

	"github.com/skillpm/skillpm/pkg/tokens"
)

// A BudgetError reports that even the shortest form of some text is over
// the budget.
type BudgetError struct {
	What    string // what did not fit
	Budget  int
	Minimum int // the smallest budget that works
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("%s cannot fit in %d tokens: the smallest budget that works is %d", e.What, e.Budget, e.Minimum)
}

// A budget tests renderings of one text against a token limit. It remembers the
// cheapest one that did not fit.
type budget struct {
	limit    int // 0 for none
	bytes    int // a limit on the length too; 0 for none
	cheapest int
}

// fits counts text only if there is a limit.
func (b *budget) fits(text string) bool {
	if b.bytes > 0 && len(text) > b.bytes {
		return false
	}
	if b.limit == 0 {
		return true
	}
	cost := tokens.Count(text)
	if cost > b.limit && (b.cheapest == 0 || cost < b.cheapest) {
		b.cheapest = cost
	}
	return cost <= b.limit
}

// largest searches form(0) to form(most) for the longest text that fits. Longer
// text does not always cost more tokens, so it may miss the very best. What it
// returns always fits.
func (b *budget) largest(most int, form func(size int) string) (string, bool) {
	if whole := form(most); b.fits(whole) {
		return whole, true
	}
	best := form(0)
	if !b.fits(best) {
		return "", false
	}
	for fitting, over := 0, most; over-fitting > 1; {
		size := (fitting + over) / 2
		if text := form(size); b.fits(text) {
			best, fitting = text, size
		} else {
			over = size
		}
	}
	return best, true
}

// exceeded is the error for when no form fitted.
func (b *budget) exceeded(what string) error {
	if b.cheapest == 0 {
		return fmt.Errorf("%s cannot fit in %d bytes", what, b.bytes)
	}
	return &BudgetError{What: what, Budget: b.limit, Minimum: b.cheapest}
}

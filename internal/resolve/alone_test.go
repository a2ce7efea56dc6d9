package resolve_test

import (
	"slices"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/sets"
	"github.com/skillpm/skillpm/internal/testing/memsource"
)

func TestOneRunReportsEveryOptionalSkillThatFailsAlone(t *testing.T) {
	sources := memsource.Sources{}
	publish(sources, "a 1.0.0; b 1.0.0; c 1.0.0 acme/x@^2; d 1.0.0 acme/a; e 1.0.0; f 1.0.0; x 1.0.0")
	r := resolve.New(sources.Fetcher(t))
	r.Optional, r.CanSkip = sets.Of([]string{"a", "b", "c", "d", "e"}), func(error) bool { return true }

	// b is sound, d fails only because a does, and f is not optional.
	_, err := r.Resolve(t.Context(), manifestOf(t, "a@^2 b c d e@^2 f@^2"))
	var blamed []string
	for _, failure := range diag.Split(err) {
		blamed = append(blamed, failure.Skills[len(failure.Skills)-1])
	}
	if want := []string{"a", "c", "e"}; !slices.Equal(blamed, want) {
		t.Errorf("the failures are about %q, want %q: %v", blamed, want, err)
	}
}

package license

import (
	"fmt"
	"slices"
	"strings"

	"github.com/github/go-spdx/v2/spdxexp"

	"github.com/skillpm/skillpm/internal/once"
)

// idOf returns the id for an item in a list of allowed licences. An item may
// also be a label: none, proprietary or unidentified.
func idOf(item string) string {
	for _, e := range []Expression{"", Proprietary, Unidentified} {
		if strings.EqualFold(item, e.Label()) {
			return string(e)
		}
	}
	return item
}

// CheckAllowed refuses a list of allowed licences that has an item which is not one licence.
func CheckAllowed(items []string) error {
	for _, item := range items {
		if e := string(parseSPDX(item)); idOf(item) == item && (e == "" || strings.Contains(e, " OR ") || strings.Contains(e, " AND ")) {
			return fmt.Errorf(`%q is not one SPDX id, such as "Apache-2.0", or one of "none", "proprietary" and "unidentified"`, item)
		}
	}
	return nil
}

// answers caches the results of IsAmong. Each takes a parse, and a project repeats
// a few licences for all of its skills.
var answers once.Map[string, bool]

// IsAmong reports whether e's terms can be met with the allowed licences alone:
// one side of an OR, and both sides of an AND.
func (e Expression) IsAmong(allowed []string) bool {
	ok, _ := answers.Do(string(e)+"\n"+strings.Join(allowed, "\n"), func() (bool, error) {
		ids := make([]string, len(allowed))
		for i, item := range allowed {
			ids[i] = idOf(item)
		}
		if isListed := slices.Contains(ids, string(e)); isListed || e == "" || len(e) > maxDeclared {
			return isListed, nil
		}
		return spdxexp.Satisfies(string(e), slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	})
	return ok
}

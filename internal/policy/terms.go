package policy

import (
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/skill"
)

// checkDeprecated passes on the publisher's notice.
func checkDeprecated(_ *Proposal, name string, built *resolve.Built) ([]error, error) {
	if built.Deprecated == nil {
		return nil, nil
	}
	return []error{DeprecationWarning(name, *built.Deprecated)}, nil
}

// DeprecationWarning says that a skill is deprecated. It has no hint, because a
// command must not be made from the publisher's text.
func DeprecationWarning(name string, notice skill.Deprecation) error {
	return diag.New("deprecated", "%s", strings.TrimSuffix(name+" is deprecated: "+notice.String(), ": ")).For(name)
}

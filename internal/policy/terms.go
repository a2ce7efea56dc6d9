package policy

import (
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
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
	return diag.New(diag.Deprecated, "%s", strings.TrimSuffix(name+" is deprecated: "+notice.String(), ": ")).For(name)
}

// checkProprietary warns when a skill that may not be copied is first put where
// the next commit would take it.
func checkProprietary(p *Proposal, name string, built *resolve.Built) ([]error, error) {
	isProprietary := func(e lockfile.Entry) bool { return license.Expression(e.License) == license.Proprietary }
	isVendored := p.Manifest.Vendors(name) && !p.Project.Personal
	if !isVendored || !isProprietary(built.Entry) || slices.ContainsFunc(p.Previous.Entries(name), isProprietary) {
		return nil, nil
	}
	return []error{diag.New(diag.Proprietary, "%s is proprietary, and its terms may forbid committing it to your repository", name).For(name).
		WithHint("to keep it out of git, %s", unvendorStep(p, name, built.Entry))}, nil
}

func unvendorStep(p *Proposal, name string, e lockfile.Entry) string {
	const setting = `add "vendor": false to its entry in ` + manifest.FileName + ", and run `skillpm install`"
	if _, ok := p.Manifest.Skills[name]; ok {
		return setting + "; or pass --no-vendor to `skillpm add`"
	}
	return "run `skillpm add " + diag.Quote(e.AsSource().String()) + " --no-vendor`"
}

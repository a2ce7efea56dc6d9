package ops

import (
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// cutRange divides NAME@RANGE or GLOB@RANGE. After a source, a range only selects
// the skills that were added with it, so a source stays whole.
func (w *Workspace) cutRange(arg string) (selector, versions string, found bool) {
	if _, isName := w.lock.Skills[arg]; isName || isSource(arg) || strings.HasPrefix(arg, "@") {
		return arg, "", false
	}
	return strings.Cut(arg, "@")
}

// readRanges notes the new range of each skill that args give one, and returns
// args without the ranges.
func (u *upgrade) readRanges(args []string) (selectors []string, _ error) {
	u.ranges = map[string]string{}
	for _, arg := range args {
		selector, versions, found := u.cutRange(arg)
		if selectors = append(selectors, selector); !found {
			continue
		}
		if _, err := manifest.ParseRange(versions); err != nil || strings.TrimSpace(versions) == "" {
			return nil, diag.New(diag.Usage, "%q is not a range of versions", versions).WithHint("write one such as NAME@^2, NAME@2.1.0 or NAME@latest")
		}
		names, err := u.selectSkills([]string{selector}, u.Manifest.Names())
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if other, ok := u.ranges[name]; ok && other != versions {
				return nil, diag.New(diag.Usage, "%s is given two ranges, %s and %s", name, other, versions)
			}
			u.ranges[name] = versions
		}
	}
	return selectors, nil
}

// setRanges puts the new ranges in the manifest, in place of any refs. A skill
// that cannot meet its range is not skipped, but fails the whole update.
func (u *upgrade) setRanges() error {
	for _, pin := range u.pins {
		versions, ok := u.ranges[pin.Name]
		want, isDirect := u.Manifest.Skills[pin.Name]
		switch {
		case !ok:
			continue
		case !isDirect:
			return diag.New(diag.Usage, "%s has no range to change, since it is here only because another skill requires it", pin.Name).
				WithHint("update the skills that require it, or give it an entry with `skillpm add %s`", diag.Quote(pin.AsSource().String()))
		case pin.Commit == "":
			return diag.New(diag.NoVersion, "%s cannot have a range, since %s is not a git repository", pin.Name, pin.Source.Short())
		case want.Source.Plugin.Name != "":
			return diag.New(diag.NoVersion, "%s cannot have a range, since the marketplace %s chooses its commit", pin.Name, want.Source.Plugin.Marketplace)
		}
		if want.Source.Page != "" {
			want.Source.Path = pin.Path
		}
		want.Source.Version, want.Source.Ref, want.Source.Page = versions, "", ""
		u.req.set(pin.Name, want)
		delete(u.req.optional, pin.Name)
	}
	return nil
}

// settleLatest replaces each new range "latest" by one that starts at the chosen release.
func (u *upgrade) settleLatest(chosen map[string]lockfile.Entry) {
	for name, versions := range u.ranges {
		if want := u.req.edits[name]; want != nil && versions == manifest.Latest {
			want.Source.Version = "^" + chosen[name].Version
			u.req.set(name, *want)
		}
	}
}

package patch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Result is the outcome of a merge.
type Result struct {
	// Files has upstream's side of each conflict, and all the user's other changes.
	Files     skill.Files
	Conflicts []Conflict // sorted by path
}

// A Conflict is a file in which some of the user's change could not be kept.
type Conflict struct {
	Path string
	// Hunks describes the conflict to the user: each conflicting passage between
	// markers, or one sentence if the whole file conflicts.
	Hunks string
}

// Merge carries the user's changes, from base to ours, onto the new upstream
// version theirs. If both changed one text file it runs git, on temporary
// files below the folder scratch, or the system's if that is "".
func Merge(ctx context.Context, base, ours, theirs skill.Files, scratch string) (Result, error) {
	var r Result
	for _, path := range allPaths(ours, theirs) {
		v := versions{find(base, path), find(ours, path), find(theirs, path)}
		merged, conflict, err := v.merge(ctx, scratch)
		if err != nil {
			return Result{}, fmt.Errorf("cannot merge %s: %w", path, err)
		}
		if merged != nil {
			r.Files = append(r.Files, *merged)
		}
		if conflict != "" {
			r.Conflicts = append(r.Conflicts, Conflict{path, conflict})
		}
	}
	r.dropCollisions(theirs)
	return r, nil
}

// versions are the three sides of one path.
type versions struct{ base, ours, theirs *skill.File }

func (v versions) merge(ctx context.Context, scratch string) (merged *skill.File, conflict string, err error) {
	merged, settled, err := v.trivialMerge(sameFile)
	switch {
	case settled || err != nil:
		return merged, "", err
	case v.ours == nil:
		return v.theirs, "your patch deletes this file, and upstream changed it\n", nil
	case v.theirs == nil:
		return nil, "your patch changes this file, and upstream deleted it\n", nil
	}

	merged, conflict, err = v.mergeBytes(ctx, scratch)
	if err != nil {
		return nil, "", err
	}
	f := *merged
	f.Executable = v.theirs.Executable
	switch {
	case v.base != nil && v.base.Executable == v.theirs.Executable:
		f.Executable = v.ours.Executable
	case v.base == nil && v.ours.Executable != v.theirs.Executable:
		conflict += "your patch and upstream both add this file, and only one makes it executable\n"
	}
	return &f, conflict, nil
}

// trivialMerge returns the result when only one side changed, or both made the
// same change.
func (v versions) trivialMerge(same func(a, b *skill.File) (bool, error)) (f *skill.File, settled bool, err error) {
	for _, rule := range []struct{ a, b, take *skill.File }{
		{v.ours, v.base, v.theirs},
		{v.theirs, v.base, v.ours},
		{v.ours, v.theirs, v.theirs},
	} {
		if settled, err = same(rule.a, rule.b); settled || err != nil {
			return rule.take, settled, err
		}
	}
	return nil, false, nil
}

func (v versions) mergeBytes(ctx context.Context, scratch string) (merged *skill.File, conflict string, err error) {
	merged, settled, err := v.trivialMerge(sameBytes)
	binary, sniffErr := anyBinary(v.base, v.ours, v.theirs)
	switch err := errors.Join(err, sniffErr); {
	case settled || err != nil:
		return merged, "", err
	case binary:
		return v.theirs, "your patch and upstream both change this binary file\n", nil
	}
	text, conflict, err := v.mergeText(ctx, scratch)
	return new(skill.NewFile(v.theirs.Path, text, false)), conflict, err
}

// dropCollisions drops each file that the user added and that collides with one
// of upstream's. Paths collide if one is the other's folder, or if they differ
// only by letter case.
func (r *Result) dropCollisions(theirs skill.Files) {
	if r.Files.CheckPaths() == nil {
		return
	}
	upstream := r.Files.Filter(func(f skill.File) bool { return find(theirs, f.Path) != nil })
	r.Files = r.Files.Filter(func(f skill.File) bool {
		err := upstream.With(f).CheckPaths()
		if err != nil {
			r.Conflicts = append(r.Conflicts, Conflict{f.Path, "your patch adds this file, but " + err.Error() + "\n"})
		}
		return err == nil
	})
	slices.SortFunc(r.Conflicts, func(a, b Conflict) int { return strings.Compare(a.Path, b.Path) })
}

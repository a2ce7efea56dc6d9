package pin

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Choice is a skill to add, and the name to install it under.
type Choice struct {
	Name  string
	Skill source.Skill
}

// A Recording is a choice as the manifest is to have it.
type Recording struct {
	Choice
	Source manifest.Source
	Err    error

	// Release is a range that would follow releases, where Source follows
	// the default branch because that differs from them.
	Release  string
	Warnings []string
}

// Record works out the manifest's source for each choice.
func (o *Offer) Record(ctx context.Context, choices []Choice) []Recording {
	recordings := make([]Recording, len(choices))
	for i, c := range choices {
		rec := &recordings[i]
		rec.Choice = c
		if o.snapshot == nil {
			rec.Source = o.recordFolder(ctx, c.Skill.Path)
			continue
		}
		rec.Source = manifest.Source{Location: o.Source.Location, Path: c.Skill.Path, Version: o.Source.Version, Ref: o.Source.Ref}
		if o.Source.Path == "" && o.isFoundByName(ctx, c) {
			rec.Source.Path, o.resolver.hints[c.Name] = "", c.Skill.Path
		}
	}
	if o.snapshot != nil && o.Source.Version+o.Source.Ref == "" {
		o.preferReleases(ctx, choices, recordings)
	}
	for i, c := range choices {
		if o.Source.Version == manifest.Latest {
			o.pinLatest(ctx, c, &recordings[i])
		}
	}
	return recordings
}

// recordFolder makes a local skill's own folder its source, unless it has
// symlinks that only the folder which the user named contains.
func (o *Offer) recordFolder(ctx context.Context, dir string) manifest.Source {
	own := manifest.Source{Location: o.Source.Location.Join(dir)}
	if folder, err := o.resolver.library.Folder(own.Location); err == nil && dir != "." && filepath.IsLocal(dir) {
		if _, err := folder.Files(ctx, ".", nil); diag.CodeOf(err) == diag.UnsafePath {
			return manifest.Source{Location: o.Source.Location, Path: dir}
		}
	}
	return own
}

func (o *Offer) isFoundByName(ctx context.Context, c Choice) bool {
	listing, _ := o.listAll(ctx)
	found, err := listing.Pick(c.Name)
	return c.Name == c.Skill.Name() && (err == nil && found.Path == c.Skill.Path || isAbsent(err))
}

// preferReleases records a range for each skill that the default branch has
// just as the highest stable release does.
func (o *Offer) preferReleases(ctx context.Context, choices []Choice, recordings []Recording) {
	repo := o.resolver.library.Repo(o.Source.Location)
	stable := make([][]source.Tag, len(choices))
	var commits []git.ID
	for i, c := range choices {
		tags, _, _ := repo.Tags(ctx, c.Skill.Label(), c.Skill.Folder, c.Skill.Path)
		stable[i] = slices.DeleteFunc(slices.Clone(tags), func(t source.Tag) bool { return !t.Stable() })
		if len(stable[i]) > 0 {
			commits = append(commits, stable[i][0].Commit)
		}
	}
	_ = repo.Prefetch(ctx, commits, false) // At meets any error again
	for i, c := range choices {
		if len(stable[i]) == 0 {
			continue
		}
		highest := stable[i][0]
		release, err := repo.At(ctx, highest.Commit)
		switch {
		case diag.CodeOf(err) == diag.ContentGone: // the tag is not on a commit
		case err != nil:
			recordings[i].Err = err
		case o.isReleased(ctx, c.Skill, release, map[string]bool{}):
			recordings[i].Source.Version = "^" + highest.Version.String()
		default:
			recordings[i].Release = "^" + o.ownRelease(ctx, repo, stable[i]).Version.String()
		}
	}
}

// ownRelease returns the highest of tags that the default branch descends from.
// A fork may have inherited higher ones from another project. It is only
// advice, so it is not worth a large download or a failure.
func (o *Offer) ownRelease(ctx context.Context, repo *source.Repo, tags []source.Tag) source.Tag {
	if own, known := o.ownReleases[tags[0].Name]; known {
		return own
	}
	own := tags[0]
	if severalMajors := own.Version.Major() != tags[len(tags)-1].Version.Major(); severalMajors && repo.Filters() {
		if behind, err := repo.IsAncestor(ctx, own.Commit, o.snapshot.Commit); err == nil && !behind {
			history, _ := repo.History(ctx, o.snapshot.Commit, false)
			own = tags[max(slices.IndexFunc(tags, func(t source.Tag) bool { return slices.Contains(history, t.Commit) }), 0)]
		}
	}
	o.ownReleases[tags[0].Name] = own
	return own
}

// isReleased reports whether release has s, and the siblings that it requires,
// just as the default branch does.
func (o *Offer) isReleased(ctx context.Context, s source.Skill, release *source.Snapshot, seen map[string]bool) bool {
	if seen[s.Path] || release == o.snapshot {
		return true
	}
	seen[s.Path] = true
	return o.snapshot.FolderID(s.Path) == release.FolderID(s.Path) && o.snapshot.SameSkill(ctx, s.Path, release, nil) &&
		!slices.ContainsFunc(s.Doc.Requires, func(name string) bool {
			if skill.CheckFolderName(name) != nil {
				return false
			}
			found, err := o.resolver.locate(ctx, requirement{name: name, kind: sibling, from: s.Path}, o.snapshot)
			return err == nil && !o.isReleased(ctx, found, release, seen)
		})
}

func (o *Offer) pinLatest(ctx context.Context, c Choice, rec *Recording) {
	req := requirement{name: c.Name, source: rec.Source}
	req.source.Location = req.source.Location.Full()
	latest, err := o.resolver.first(ctx, req)
	rec.Err = err
	if err != nil {
		return
	}
	rec.Source.Version = "^" + latest.Version
	repo := o.resolver.library.Repo(o.Source.Location)
	head, err := repo.Head(ctx)
	if err != nil || head == git.ID(latest.Commit) {
		return
	}
	behind, known := o.ancestors[latest.Commit]
	if !known {
		behind, rec.Err = repo.IsAncestor(ctx, git.ID(latest.Commit), head)
		o.ancestors[latest.Commit] = behind
	}
	if !behind && !known {
		rec.Warnings = append(rec.Warnings, fmt.Sprintf("the highest tag of %s, %s, is not an ancestor of its default branch, so it may not be the latest release", repo, latest.Tag))
	}
}

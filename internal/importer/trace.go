package importer

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/gitsource"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Match is a record, and the revision that it stands for.
type Match struct {
	Record       // Trace leaves it with the Source that the manifest should have
	Copy   *Copy // nil if the skill is not on disk

	Skill     source.Skill
	Files     skill.Files // as the source has them
	Revisions []source.ID // those that have these files at Source.Path, best first
	// Exact is set if the revision is the one that was installed. Otherwise it
	// is the one that is most like the copy.
	Exact   bool
	LostRef string // the record's ref, if upstream no longer has it

	links map[string]git.ID // the skill's symlinks, which Files has followed
}

// maxDownloads is how many skills are fetched at once from a source without history.
const maxDownloads = 8

// Trace fills in each match, or sets its Err. It reads all sources at once.
// Local ones are relative to the folder root.
func Trace(ctx context.Context, sources source.Opener, root string, matches []*Match) {
	source.ForEach(matches, func(m *Match) source.Source { return sources(m.Source) }, func(src source.Source, group []*Match) {
		if repo, ok := src.(*gitsource.Repo); ok {
			traceInRepository(ctx, repo, group)
		} else {
			parallel.Wait(len(group), maxDownloads, func(i int) { group[i].Err = group[i].traceInCurrent(ctx, src, root) })
		}
		for _, m := range group {
			if m.Err == nil && !m.Exact && m.Hash == "" && m.Copy != nil {
				edits, err := m.Edits(m.Copy)
				m.Exact = err == nil && edits.IsEmpty()
			}
		}
	})
}

// traceInCurrent matches m with the current files of a source that has no history.
func (m *Match) traceInCurrent(ctx context.Context, src source.Source, root string) error {
	current, err := src.Open(ctx, source.Current)
	if err != nil {
		return err
	}
	if dir := cmp.Or(m.Source.Path, "."); current.Has(dir) {
		m.Skill, err = current.Skill(ctx, dir)
	} else {
		m.Skill, err = pick(ctx, current, m.Name)
	}
	if err != nil {
		return err
	}
	got := src.Fetch(ctx, []source.Request{{Path: m.Skill.Path}})[0]
	if got.Err != nil {
		return got.Err
	}
	hashed := got.Files
	m.Files = got.Files
	if !src.Versioned() {
		dir := filepath.Join(paths.Real(m.Source.Location.Abs(root)), m.Skill.Path)
		rel, err := filepath.Rel(root, dir)
		if err != nil {
			return err
		}
		m.Source = manifest.Source{Location: manifest.Location(".").Join(filepath.ToSlash(rel))}
		// The hash also covers the files that git ignores.
		local, err := ReadCopy(dir)
		if err != nil {
			return err
		}
		hashed = local.Files
	}
	sum, err := npxHash(hashed)
	m.Exact = sum == m.Hash
	return err
}

func pick(ctx context.Context, snapshot source.Snapshot, name string) (source.Skill, error) {
	listing, err := snapshot.List(ctx)
	if err != nil {
		return source.Skill{}, err
	}
	return listing.Pick(name)
}

package pin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

const relockHint = "find out what changed the entry with `git log -p -- " + lockfile.FileName +
	"`, and restore it from the last commit in which it was right; if it never was, remove the skill and add it again"

// Load returns each pin's files, checked against it, or why it cannot.
func (l *Library) Load(ctx context.Context, pins []lockfile.Pin) ([]skill.Files, []error) {
	contents, errs := l.Cached(ctx, pins)
	missing := slices.DeleteFunc(parallel.Indexes(len(pins)), func(i int) bool { return contents[i] != nil })
	l.download(ctx, pins, missing, true, func(i int, got source.Content) {
		if contents[i], errs[i] = l.confirm(pins[i], got); errs[i] != nil {
			errs[i] = diag.About(pins[i].Name, errs[i])
		}
	})
	return contents, errs
}

// Base returns a pin's files without its patch.
func (l *Library) Base(ctx context.Context, pin lockfile.Pin) (base skill.Files, err error) {
	if files, ok := l.recall(baseKey(pin.Entry)); ok {
		return files, nil
	}
	l.download(ctx, []lockfile.Pin{pin}, []int{0}, true, func(_ int, got source.Content) { base, err = l.confirmBase(pin, got) })
	return base, cmp.Or(ctx.Err(), err)
}

// download gets the upstream files of the chosen pins, repositories in
// parallel, and hands each to done. With trustTrees, it skips the commits.
func (l *Library) download(ctx context.Context, pins []lockfile.Pin, chosen []int, trustTrees bool, done func(int, source.Content)) {
	ByRepo(chosen, func(i int) manifest.Location { return pins[i].Source }, func(location manifest.Location, group []int) {
		var inGit []int
		var wants []source.Want
		for _, i := range group {
			if pins[i].IsFolder() {
				files, err := l.readFolder(ctx, pins[i])
				done(i, source.Content{Files: files, Err: err})
				continue
			}
			want := source.Want{Commit: git.ID(pins[i].Commit), Path: pins[i].Path, Exclude: pins[i].Exclude}
			if trustTrees {
				want.Tree = git.ID(pins[i].Tree)
			}
			inGit, wants = append(inGit, i), append(wants, want)
		}
		if len(wants) > 0 {
			contents := l.Repo(location).Fetch(ctx, wants)
			parallel.For(ctx, len(inGit), func(n int) { done(inGit[n], contents[n]) })
		}
	})
}

// confirm checks upstream's files against the pin, and keeps them.
func (l *Library) confirm(pin lockfile.Pin, got source.Content) (skill.Files, error) {
	base, err := l.confirmBase(pin, got)
	if err != nil {
		return nil, err
	}
	final := base
	if pin.Patch != nil {
		text, _, err := l.patchFile(pin.Patch.File)
		if err == nil {
			final, err = patch.Apply(base, text)
		}
		if err == nil {
			err = checkHash(final, pin.Hash)
		}
		if err != nil {
			return nil, err
		}
	}
	if !slices.Equal(final.Executables(), pin.Executables) {
		return nil, diag.New(diag.HashMismatch, "its executables are not those that the lock lists").
			WithDetails("locked  "+strings.Join(pin.Executables, ", "), "actual  "+strings.Join(final.Executables(), ", ")).WithHint(relockHint)
	}
	l.keep(pin.Entry, base, final)
	return final, nil
}

func (l *Library) confirmBase(pin lockfile.Pin, got source.Content) (skill.Files, error) {
	switch diag.CodeOf(got.Err) {
	case diag.ContentGone:
		return nil, diag.New(diag.ContentGone, "neither the server nor the cache has the locked content any more: %w", got.Err).
			WithHint("move to what upstream has now with `skillpm update %s`", diag.Quote(pin.Name))
	case diag.Offline:
		return nil, diag.New(diag.Offline, "it is not in the cache, or is damaged there: %w", got.Err).WithHint("run once without --offline")
	}
	if got.Err != nil {
		return nil, got.Err
	}
	base, _, err := l.rename(pin, got.Files)
	if err == nil {
		err = checkHash(base, baseKey(pin.Entry).Hash)
	}
	if err != nil {
		return nil, err
	}
	return base, nil
}

func checkHash(files skill.Files, want string) error {
	got, err := files.Hash()
	if err == nil && got != want {
		return diag.New(diag.HashMismatch, "its content does not match the hash in the lock").
			WithDetails("locked  "+want, "actual  "+got).WithHint(relockHint)
	}
	return err
}

// rename rewrites the name in SKILL.md, if the skill is installed under one
// that is neither upstream's nor its folder's. It returns upstream's too.
func (l *Library) rename(pin lockfile.Pin, files skill.Files) (skill.Files, string, error) {
	doc, err := files.Document()
	if err != nil {
		return nil, "", diag.New(diag.InvalidSkill, "%w", err)
	}
	upstream := l.upstreamSkill(pin, doc)
	if pin.Name == doc.Name || pin.Name == upstream.Folder {
		return files, upstream.Label(), nil
	}
	file, _ := files.Find(skill.FileName)
	data, err := file.Bytes()
	if err == nil {
		data, err = skill.Rename(data, pin.Name)
	}
	return files.With(skill.NewFile(skill.FileName, data, file.Executable)), upstream.Label(), err
}

// upstreamSkill returns pin's skill as its source knows it, given its SKILL.md there.
func (l *Library) upstreamSkill(pin lockfile.Pin, doc *skill.Document) source.Skill {
	rootName := pin.Source.Name()
	if pin.Source.IsLocal() {
		rootName = manifest.Location(strings.ReplaceAll(l.Path(pin.Source), `\`, "/")).Name()
	}
	return source.Skill{Path: pin.Path, Folder: source.FolderName(pin.Path, rootName), Doc: doc}
}

// patchFile reads a patch, and returns its hash as the lock has it.
func (l *Library) patchFile(file string) (text []byte, hash string, err error) {
	if text, err = l.ReadPatch(file); errors.Is(err, fs.ErrNotExist) {
		return nil, "", diag.New(diag.InvalidManifest, "its patch %s is missing", file).
			WithHint(`restore the file, or remove "patch" from the entry in %s`, manifest.FileName)
	}
	return patch.Normalize(text), PatchHash(text), err
}

// PatchHash returns a patch file's hash as the lock has it.
func PatchHash(text []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(patch.Normalize(text)))
}

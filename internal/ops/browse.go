package ops

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// parseSources reads sources from the command line. It cuts any account out of
// each item of typed, because that may be a token.
func (w *Workspace) parseSources(typed []string) ([]manifest.Source, error) {
	specs := make([]manifest.Source, len(typed))
	for i := range typed {
		var account string
		typed[i], account = manifest.CutAccount(typed[i])
		var err error
		if specs[i], err = w.parseSource(typed[i]); err != nil {
			return nil, w.hintForSource(typed, i, err)
		}
		if account != "" {
			w.git.SetAccount(string(specs[i].Location), account)
		}
	}
	return specs, nil
}

// browse opens every source at once.
func (w *Workspace) browse(ctx context.Context, r *resolve.Resolver, typed []string) ([]*resolve.Browser, error) {
	typed = slices.Clone(typed)
	specs, err := w.parseSources(typed)
	if err != nil {
		return nil, err
	}
	browsers, errs := make([]*resolve.Browser, len(typed)), make([]error, len(typed))
	parallel.Wait(len(specs), len(specs), func(i int) { browsers[i], errs[i] = browseOne(ctx, r, specs[i]) })
	for i, err := range errs {
		if err != nil {
			return nil, w.hintForSource(typed, i, err)
		}
	}
	return browsers, nil
}

// browsePlugins opens the sources of opts or, if it names plugins, those plugins.
func (w *Workspace) browsePlugins(ctx context.Context, r *resolve.Resolver, opts AddOptions) ([]*resolve.Browser, error) {
	if len(opts.Plugins) > 0 && len(opts.Sources) != 1 {
		return nil, diag.New(diag.Usage, "--plugin takes one source, but %d are given", len(opts.Sources)).WithHint("pass --plugin once for each plugin")
	}
	browsers, err := w.browse(ctx, r, opts.Sources)
	if len(browsers) > 1 {
		parallel.Wait(len(browsers), len(browsers), func(i int) {
			if browsers[i].Versioned() {
				browsers[i].Prefetch(ctx, opts.Skills)
			}
		})
	}
	if err != nil || len(opts.Plugins) == 0 {
		return browsers, err
	}
	names := slices.Compact(slices.Sorted(slices.Values(opts.Plugins)))
	plugins, errs := make([]*resolve.Browser, len(names)), make([]error, len(names))
	parallel.For(ctx, len(names), func(i int) {
		plugins[i], errs[i] = browsers[0].BrowsePlugin(ctx, names[i], w.chosenAgent(opts.Agents))
	})
	return plugins, cmp.Or(cmp.Or(errs...), ctx.Err())
}

// browseOne also reads the #REF@SKILL of `npx skills`. A ref may hold an @, so
// that form counts only if the source has no such ref.
func browseOne(ctx context.Context, r *resolve.Resolver, spec manifest.Source) (*resolve.Browser, error) {
	b, err := r.Browse(ctx, spec)
	ref, name, _ := strings.Cut(spec.Ref, "@")
	if diag.CodeOf(err) == diag.RefNotFound && ref != "" && spec.Skill == "" && name != "" && !strings.Contains(name, ".") {
		spec.Ref, spec.Skill = ref, name
		return r.Browse(ctx, spec)
	}
	return b, err
}

// hostPrefixes are the shorthands of `npx skills`. In a manifest the same text
// is an ssh host, so only the command line expands them.
var hostPrefixes = map[string]string{"github": "", "gitlab": "gitlab.com/"}

// parseSource reads a source from the command line. A path there is relative
// to where the user is, and is recorded relative to the manifest.
func (w *Workspace) parseSource(typed string) (manifest.Source, error) {
	if prefix, rest, ok := strings.Cut(typed, ":"); ok && strings.Index(rest, "/") > 0 {
		if host, ok := hostPrefixes[prefix]; ok {
			typed = host + rest
		}
	}
	spec, err := manifest.ParseSource(w.asLocalFile(typed))
	if err != nil {
		return spec, diag.New(diag.InvalidSource, "%w", err).WithHint("see the forms of a source in `skillpm add --help`")
	}
	if !spec.Location.IsLocal() {
		return spec, nil
	}
	abs := spec.Location.Abs(w.dir)
	if filepath.Base(abs) == skill.FileName && w.standsForFolder(abs) {
		abs = filepath.Dir(abs)
	} else if filepath.Base(abs) == skill.FileName {
		w.ui.Notef("Only %s itself is taken, because its folder may hold other things; to take the whole folder, name the folder.", typed)
	}
	// If the user named a symlink, the manifest names it too.
	if parent, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(parent, filepath.Base(abs))
	}
	rel, err := filepath.Rel(w.Root, abs)
	switch {
	case err == nil:
		spec.Location = manifest.Location(".").Join(filepath.ToSlash(rel))
	case w.Personal && !strings.HasPrefix(abs, `\\`):
		spec.Location = manifest.Location(filepath.ToSlash(abs)) // no other machine reads this manifest
	default:
		return spec, diag.New(diag.InvalidSource, "%s is on another drive than %s, so no relative path leads to it", abs, w.Root).
			WithHint("%s records a local source by its relative path: copy it to drive %s, or add it from a git URL", manifest.FileName, filepath.VolumeName(w.Root))
	}
	return spec, nil
}

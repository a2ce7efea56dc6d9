package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/git"
)

// A gitIndex reads and changes the index by running git.
type gitIndex struct{ top string }

func (x gitIndex) run(ctx context.Context, input string, args ...string) (string, error) {
	out, err := git.Command{Dir: x.top, Args: args, Stdin: strings.NewReader(input)}.Run(ctx)
	return string(out), err
}

func (x gitIndex) entries(ctx context.Context, dirs []string) (map[string]entry, error) {
	out, err := x.run(ctx, "", append([]string{"--literal-pathspecs", "ls-files", "-z", "-t", "--stage", "--"}, dirs...)...)
	entries := map[string]entry{}
	for line := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 { // tag, mode, id, stage
			e := entry{skipped: fields[0] == "S"}
			if fields[1] == "120000" && fields[3] == "0" {
				e.link = fields[2]
			}
			entries[name] = e
		}
	}
	return entries, err
}

func (x gitIndex) ignored(ctx context.Context, names []string) (ignored []string, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := x.run(ctx, "./"+strings.Join(names, "\x00./")+"\x00", "check-ignore", "-z", "--verbose", "--no-index", "--stdin")
	if exit, ok := errors.AsType[*git.ExitError](err); err != nil && (!ok || exit.Status != 1) { // 1 means no match
		return nil, err
	}
	for match := range slices.Chunk(strings.Split(out, "\x00"), 4) { // file, line, pattern, path
		if len(match) < 4 {
			break
		}
		name := strings.TrimPrefix(match[3], "./")
		isOurs := strings.HasSuffix(match[0], "info/exclude") && match[2] == pattern(name)
		if !isOurs && !strings.HasPrefix(match[2], "!") {
			ignored = append(ignored, name)
		}
	}
	return ignored, nil
}

func (x gitIndex) apply(ctx context.Context, e edits) error {
	added, err := x.storeTargets(ctx, e.link)
	if err != nil {
		return err
	}
	for _, step := range []struct{ lines, flags []string }{
		{e.remove, []string{"--force-remove", "--stdin"}},
		{added, []string{"--index-info"}},
		{e.skip, []string{"--skip-worktree", "--stdin"}},
		{e.unskip, []string{"--no-skip-worktree", "--stdin"}},
	} {
		if len(step.lines) == 0 {
			continue
		}
		if _, err := x.run(ctx, strings.Join(step.lines, "\x00")+"\x00", append([]string{"update-index", "-z"}, step.flags...)...); err != nil {
			return err
		}
	}
	return nil
}

// storeTargets writes the blob of each link with one git process, and returns
// the lines that add the links to the index.
func (x gitIndex) storeTargets(ctx context.Context, links []Copy) ([]string, error) {
	if len(links) == 0 {
		return nil, nil
	}
	var script strings.Builder
	for _, c := range links {
		fmt.Fprintf(&script, "blob\nmark :1\ndata %d\n%s\nget-mark :1\n", len(c.Target), c.Target)
	}
	out, err := x.run(ctx, script.String(), "fast-import", "--quiet")
	if err != nil {
		return nil, err
	}
	lines := strings.Fields(out)
	if len(lines) != len(links) {
		return nil, fmt.Errorf("git fast-import printed %q", out)
	}
	for i, c := range links {
		lines[i] = "120000 " + lines[i] + "\t" + c.Path
	}
	return lines, nil
}

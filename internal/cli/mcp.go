package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/filestamp"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/mcpserver"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (s *session) mcpCommand() *cli.Command {
	return &cli.Command{
		Name:  "mcp",
		Usage: "serve the skills to an agent over MCP, on stdin and stdout",
		Description: `Offers the tools use_skill, find_skills and read_skill_file, and the MCP skills
extension. The description of use_skill lists the skills that fit the budget,
and find_skills searches them all, those that load on demand included. Skills
that are added, edited, disabled or enabled are seen without a restart.

   skillpm mcp --brief
   skillpm mcp --budget 800

In a client's settings:

   {"command": "skillpm", "args": ["mcp", "-C", "/path/to/project"]}`,
		Flags: []cli.Flag{
			briefFlag(),
			&cli.IntFlag{Name: "budget", Usage: "keep the whole list of tools within `N` tokens", DefaultText: strconv.Itoa(mcpserver.DefaultBudget), Action: positive("budget")},
		},
		Action: s.mcp,
	}
}

func (s *session) mcp(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	if c.Bool("json") {
		return usagef(c, "mcp does not take --json: its output is the protocol")
	}
	locator := &locator{session: s, warned: map[string]bool{}}
	config := mcpserver.Config{
		Version: version(), Budget: c.Int("budget"), Brief: c.Bool("brief"), Cache: cache.New().Memos(),
		Locate: func() (*mcpserver.Library, error) { return locator.locate(c.Context) },
		Warn:   func(err error) { s.out.Warnf("%v", err) },
	}
	return catalogError(mcpserver.Serve(c.Context, config, mcpserver.StreamTransport{In: os.Stdin, Out: os.Stdout}))
}

// A locator finds the skills for a server, which asks at every request. It reads
// the manifests again only when a file that it watches has changed.
type locator struct {
	*session

	mu          sync.Mutex
	library     *mcpserver.Library
	watched     []string
	fingerprint string   // of watched, from before library was read
	awaited     []string // folders whose first skill may change which one is served
	warned      map[string]bool
}

func (l *locator) locate(ctx context.Context) (*mcpserver.Library, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := filestamp.Fingerprint(l.watched...)
	if now != "" && now == l.fingerprint && !slices.ContainsFunc(l.awaited, holdsSkills) {
		return l.library, nil
	}
	d, err := l.findSkillsDir()
	if err != nil {
		return nil, err
	}
	d.location = d.dir // the client's folder is unknown
	folders := d.servedFolders(func(err error) {
		if !l.warned[err.Error()] {
			l.warned[err.Error()] = true
			l.ui().Warn(err)
		}
	})
	onDemand := sync.OnceValue(func() map[string]bool { return l.onDemand(ctx, d) })
	l.library = &mcpserver.Library{Folders: folders, Budget: d.budget, OnDemand: onDemand}
	l.fingerprint, l.watched, l.awaited = now, l.filesBehind(folders), nil
	if !holdsSkills(d.dir) {
		l.awaited = []string{d.dir, l.dir}
	}
	return l.library, nil
}

// filesBehind lists the folders, and every place for a manifest, a lock or a
// working copy that could decide what they are.
func (s *session) filesBehind(folders []catalog.Folder) (files []string) {
	roots := []string{s.dir}
	for dir := s.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		roots = append(roots, filepath.Dir(dir))
	}
	if personal, err := project.FindPersonal(); err == nil {
		roots = append(roots, personal.Root)
		_ = personal.FS.Close()
	}
	for _, root := range roots {
		files = append(files, filepath.Join(root, manifest.FileName), filepath.Join(root, lockfile.FileName), filepath.Join(root, fstxn.DevDir))
	}
	for _, f := range folders {
		files = append(files, f.Dir)
	}
	return files
}

// onDemand returns the locations of the skills that load on demand, in the
// folders that servedFolders gave.
func (s *session) onDemand(ctx context.Context, d skillsDir) map[string]bool {
	locations := map[string]bool{}
	scopes := []bool{s.global, true}
	if d.alone {
		scopes = scopes[:1]
	}
	for _, isPersonal := range scopes {
		w, err := ops.Open(ctx, ops.Config{Dir: s.dir, Personal: isPersonal, UI: s.ui()}, ops.Peek)
		if err != nil {
			continue // the manifest has just changed, and the next request reports it
		}
		names, err := w.OnDemand(ctx)
		if err != nil { // only dependencies need the lock, and a merge should not stop the server
			names = slices.Collect(maps.Keys(new(lockfile.Lock).OnDemand(w.Manifest)))
		}
		w.Close()
		for _, name := range names {
			for _, dir := range []string{w.SkillsDir(), filepath.Join(w.Root, fstxn.DevDir)} {
				locations[filepath.ToSlash(filepath.Join(dir, name, skill.FileName))] = true
			}
		}
	}
	return locations
}

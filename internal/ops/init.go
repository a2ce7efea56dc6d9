package ops

import (
	"context"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Init starts a manifest, or adds agents to the one that is there.
func Init(ctx context.Context, w *Workspace, agents []manifest.Agent, opts Options) (*Result, error) {
	agents, err := w.resolveAgents(agents)
	if err != nil {
		return nil, err
	}
	if err := w.loadLock(ctx, mayCreate); err != nil {
		return nil, err
	}
	if outer, ok := project.InstallerOf(w.Root); ok && !w.HasManifest() && !w.Personal {
		return nil, diag.New(diag.Occupied, "cannot start a project here: the project in %s installs its skills in this folder", outer).
			WithHint("run it in another folder")
	}
	req := newRequest(opts, modeEdit)
	req.agents = w.withAgents(agents)
	result, err := w.apply(ctx, req)
	if err == nil {
		w.warnOfForeign()
		w.warnOfUnmanaged()
		w.suggestIndexBlock()
	}
	return result, err
}

// suggestIndexBlock tells a new project how to show the index to its agents.
func (w *Workspace) suggestIndexBlock() {
	if len(w.Manifest.Index.Into) == 0 && !w.Personal {
		w.ui.Hintf(`to keep an index of the skills in AGENTS.md, add "index": {"into": ["AGENTS.md"]} to %s and run `+"`skillpm install`", manifest.FileName)
	}
}

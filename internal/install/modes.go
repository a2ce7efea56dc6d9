package install

import "slices"

// Modes returns the executable bit that commits should have for each file that
// has one, or had one before this plan. It covers the folders that the plan
// changes. repaired lists the files whose bit the plan corrects without a change
// of version. Paths are relative to the project.
func (p *Plan) Modes() (executable map[string]bool, repaired []string) {
	t := p.tree
	executable = map[string]bool{}
	for _, d := range append([]*directory{t.skills}, t.others...) {
		for _, f := range d.folders {
			if f.want == nil || f.role == copiedOwn || !f.writes() || p.isStandIn(f) || f.isIntact() && !f.lockChanges() && (f.base == nil || slices.Equal(f.base.Executables, f.want.Executables)) {
				continue
			}
			files := slices.Clone(f.want.Executables)
			if f.base != nil {
				files = append(files, f.base.Executables...)
			}
			for _, c := range f.changes {
				if c.Kind == WrongMode && !f.isOtherVersion() && (f.base == nil || f.base.isExecutable(c.Path) == f.want.isExecutable(c.Path)) {
					files, repaired = append(files, c.Path), append(repaired, t.root.Name(f.path().Join(c.Path)))
				}
			}
			for _, file := range files {
				if f.want.has(file) {
					executable[t.root.Name(f.path().Join(file))] = f.want.isExecutable(file)
				}
			}
		}
	}
	return executable, repaired
}

package main

import "fmt"

// A dimension is one measure of a workload, at two sizes.
type dimension struct {
	unit  string
	size  int // the smaller; the larger is ten times this
	shape func(size int) shape
	trial func(*project) trial
}

func (b *bench) measureGrowth(g dimension) (small, large figures, err error) {
	var trials []trial
	for _, size := range []int{g.size, 10 * g.size} {
		p, err := b.generateProject(fmt.Sprintf("%d-%s", size, g.unit), g.shape(size))
		if err != nil {
			return small, large, err
		}
		t := g.trial(p)
		t.name += fmt.Sprintf(", %d %s", size, g.unit)
		trials = append(trials, t)
	}
	m, err := b.measure(trials...)
	if err != nil {
		return small, large, err
	}
	return m[0], m[1], nil
}

// resolveTrial installs from the manifest alone, so that it also lists tags
// and searches trees.
func (p *project) resolveTrial() trial {
	t := p.freshTrial([]string{manifestFile}, "install")
	t.check = p.reproduced(t.job.Dir, append([]string{lockFile}, p.files...))
	return t
}

func scale(b *bench) error {
	for _, g := range []dimension{
		{"repositories", 5, func(n int) shape { return shape{repos: n, skills: n, files: 4 * n, tags: 1} }, (*project).resolveTrial},
		{"tags", 100, func(n int) shape { return shape{repos: 1, skills: 5, files: 20, tags: n} }, (*project).resolveTrial},
	} {
		small, large, err := b.measureGrowth(g)
		if err != nil {
			return err
		}
		b.report.atMost("Growth in time with ten times the "+g.unit, large.seconds/small.seconds, 12)
	}
	return nil
}

func largeAssets(b *bench) error {
	// Holding the asset even once would add its 72 MB of growth. This allows for
	// the garbage collector's pacing and no more.
	const allowedGrowth = 1.25
	withAsset := func(mb int) shape { return shape{repos: 1, skills: 1, files: 1, tags: 1, asset: mb * megabyte} }
	small, large, err := b.measureGrowth(dimension{"MB", 8, withAsset, (*project).coldTrial})
	if err != nil {
		return err
	}
	b.report.memory("Growth in peak memory", large, small.memory, allowedGrowth)
	return nil
}

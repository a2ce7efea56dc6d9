package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
)

func startup(b *bench) error {
	p, err := b.reference()
	if err != nil {
		return err
	}
	name := slices.Min(slices.Collect(maps.Keys(p.locked)))
	trials := []trial{p.trial("--version"), p.trial("lock", "--check"), p.trial("index"), p.trial("show", name)}
	gitVersion := trial{name: "`git --version`", job: job{Commands: [][]string{{"git", "--version"}}}}
	m, err := b.measure(append(trials, gitVersion)...)
	if err != nil {
		return err
	}
	b.report.atMost("`--version`, time over that of git's", m[0].seconds/m[len(trials)].seconds, 10)

	// The main package must be covered too, or no coverage is written.
	covered, err := b.build("skillpm-covered", "-cover", "-coverpkg="+module+","+tokenizerPackage)
	if err != nil {
		return err
	}
	for _, t := range trials {
		used, err := b.loadsTokenizer(covered, t.job)
		if err != nil {
			return err
		}
		b.report.check(!used, t.name+" does not load the tokenizer")
	}
	control := p.resolveTrial() // writing a lock counts tokens
	if err := control.prepare(); err != nil {
		return err
	}
	used, err := b.loadsTokenizer(covered, control.job)
	if err == nil && !used {
		err = fmt.Errorf("coverage shows no use of %s even when counting, so it proves nothing", vocabularyFile)
	}
	return err
}

const (
	tokenizerPackage = module + "/pkg/tokens"
	vocabularyFile   = tokenizerPackage + "/vocabulary.go" // none of it runs until the first count
)

// executedBlock matches a line of a coverage profile whose count is not zero.
var executedBlock = regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(vocabularyFile) + `:.* [1-9]\d*$`)

// loadsTokenizer runs j with the covered build in place of skillpm.
func (b *bench) loadsTokenizer(covered string, j job) (bool, error) {
	dir, profile := b.path("coverage"), b.path("coverage.txt")
	if err := emptyDir(dir); err != nil {
		return false, err
	}
	j.Env = append(slices.Clone(j.Env), "GOCOVERDIR="+dir)
	j.Commands = [][]string{append([]string{covered}, j.Commands[0][1:]...)}
	if _, err := b.launch(j); err != nil {
		return false, err
	}
	if out, err := exec.Command("go", "tool", "covdata", "textfmt", "-i", dir, "-o", profile).CombinedOutput(); err != nil {
		return false, fmt.Errorf("cannot read the coverage: %w\n%s", err, out)
	}
	blocks, err := os.ReadFile(profile)
	return executedBlock.Match(blocks), err
}

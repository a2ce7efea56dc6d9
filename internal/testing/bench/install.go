package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

func coldInstall(b *bench) error {
	p, err := b.reference()
	if err != nil {
		return err
	}
	trials := append([]trial{p.coldTrial(), p.floorTrial(), b.cloneTrial(p.locked.sources()...)}, p.peerTrials(true)...)
	m, err := b.measure(trials...)
	if err != nil {
		return err
	}
	b.report.atMost("Time over that of the floor", m[0].seconds/m[1].seconds, 1.25)
	b.report.atMost("Time over that of the parallel clones", m[0].seconds/m[2].seconds, 0.3)
	if target := "Times faster than `npx skills`"; b.npx == "" {
		b.report.skip(target, "needs -npx")
	} else {
		b.report.atLeast(target, m[3].seconds/m[0].seconds, 20)
	}
	b.report.atMost("Requests", m[0].requests, float64(len(p.locked.sources())))

	slow := slices.DeleteFunc(trials, func(t trial) bool { return t.name == npxName }) // it takes seconds on any link
	for i := range slow {
		slow[i].link.delay = b.delay
	}
	b.report.paragraph(fmt.Sprintf("With %d ms of latency:", b.delay.Milliseconds()))
	if m, err = b.medians(5*b.patience, slow); err == nil {
		b.report.comparison(slow, m)
	}
	return err
}

func warmInstall(b *bench) error {
	p, err := b.reference()
	if err != nil {
		return err
	}
	warm := p.coldTrial()
	warm.job = b.skillpmJob(warm.job.Dir, p.cache, "install", "--locked")
	m, err := b.measure(append([]trial{warm, p.copyAndHashTrial()}, p.peerTrials(true)...)...)
	if err != nil {
		return err
	}
	b.report.atMost("Time over that of `cp` and `sha256sum`", m[0].seconds/m[1].seconds, 1.5)
	b.report.atMost("Requests", m[0].requests, 0)
	return nil
}

func idle(b *bench) error {
	p, err := b.reference()
	if err != nil {
		return err
	}
	trials := []trial{p.trial("install", "--locked"), p.trial("verify")}
	plain := p.trial("install")
	m, err := b.measure(slices.Concat(trials, []trial{p.hashTrial(), plain}, p.peerTrials(false))...)
	if err != nil {
		return err
	}
	b.report.atMost(plain.name+", time over that of `sha256sum`", m[len(trials)+1].seconds/m[len(trials)].seconds, 0.5)
	for i, t := range trials {
		b.report.atMost(t.name+", time over that of `sha256sum`", m[i].seconds/m[len(trials)].seconds, 1)
		noticed, err := p.noticesOneByte(t.job)
		if err != nil {
			return err
		}
		b.report.check(noticed, t.name+" notices a changed byte in a file of the same size and time")
	}
	return nil
}

// noticesOneByte reports whether j fails while the last byte of a file is wrong.
func (p *project) noticesOneByte(j job) (bool, error) {
	for _, name := range p.files {
		path := filepath.Join(p.dir, name)
		info, statErr := os.Stat(path)
		original, err := os.ReadFile(path)
		if err := errors.Join(statErr, err); err != nil {
			return false, err
		}
		if len(original) == 0 {
			continue
		}
		put := func(data []byte) error {
			return errors.Join(os.WriteFile(path, data, info.Mode()), os.Chtimes(path, time.Time{}, info.ModTime()))
		}
		changed := bytes.Clone(original)
		changed[len(changed)-1] ^= 0x40
		if err := put(changed); err != nil {
			return false, err
		}
		j.MayFail = true
		o, err := p.b.launch(j)
		return o.Status == 1, errors.Join(err, put(original))
	}
	return false, errors.New("the project has no file to change")
}

func addFromLargeRepo(b *bench) error {
	const repo, name, fileCount, fileSize = "large/repo", "small", 20_000, 10_000
	g := newGenerator(repo)
	files := g.skill(name, 4)
	for i := range fileCount {
		files = append(files, gittest.File{Path: fmt.Sprintf("data/set-%d/item-%d.bin", i/100, i), Data: g.noise(fileSize)})
	}
	if err := b.publish(repo, gittest.Commit{Files: files}); err != nil {
		return err
	}
	dir, cache := b.path("large", "project"), b.path("large", "cache")
	m, err := b.measure(trial{
		name:    "`skillpm add`",
		prepare: func() error { return errors.Join(emptyDir(dir), emptyDir(cache)) },
		job:     b.skillpmJob(dir, cache, "add", b.url(repo), "-s", name),
		check: func(outcome) error {
			_, err := os.Stat(filepath.Join(dir, "skills", name, "SKILL.md"))
			return err
		},
	}, b.cloneTrial(b.url(repo)))
	if err != nil {
		return err
	}
	b.report.atMost("Percent of the clone's bytes", 100*m[0].bytes/m[1].bytes, 1)
	b.report.atMost("Requests", m[0].requests, 6)
	b.report.memory("Peak memory in MB", m[0], megabyte, 100)
	return nil
}

package main

import (
	"fmt"
	"slices"
	"time"
)

// A trial is a job to time, with the steps around it that are not timed.
type trial struct {
	name    string
	link    link
	prepare func() error // before each run
	job     job
	call    func() (outcome, error) // if set, it is timed in place of job
	check   func(outcome) error     // after each run: was the work really done?
}

// figures are a trial's measurements, as floats because they are only
// compared and divided.
type figures struct {
	seconds, cpu, memory float64
	requests, bytes      float64
	series, repoSeries   float64 // round trips in series: in all, and the most for one repository
}

// measure compares a command with its baselines, and reports the medians.
func (b *bench) measure(trials ...trial) ([]figures, error) {
	m, err := b.medians(20*b.patience, trials)
	if err == nil {
		b.report.comparison(trials, m)
	}
	return m, err
}

// medians repeats each trial until it has had its runs, or has taken longer than
// patience. The first run counts only if it is the only one. The trials take
// turns, so that a busy moment of the machine falls on all alike.
func (b *bench) medians(patience time.Duration, trials []trial) ([]figures, error) {
	samples, spent := make([][]figures, len(trials)), make([]time.Duration, len(trials))
	for range 1 + b.runs {
		for i, t := range trials {
			if spent[i] > patience {
				continue
			}
			start := time.Now()
			sample, err := b.sample(t)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.name, err)
			}
			samples[i], spent[i] = append(samples[i], sample), spent[i]+time.Since(start)
		}
	}
	medians := make([]figures, len(trials))
	for i, s := range samples {
		s = s[min(1, len(s)-1):]
		medians[i] = figures{
			seconds:    median(s, func(f figures) float64 { return f.seconds }),
			cpu:        median(s, func(f figures) float64 { return f.cpu }),
			memory:     median(s, func(f figures) float64 { return f.memory }),
			requests:   median(s, func(f figures) float64 { return f.requests }),
			bytes:      median(s, func(f figures) float64 { return f.bytes }),
			series:     median(s, func(f figures) float64 { return f.series }),
			repoSeries: median(s, func(f figures) float64 { return f.repoSeries }),
		}
	}
	return medians, nil
}

func (b *bench) sample(t trial) (figures, error) {
	if t.prepare != nil {
		if err := t.prepare(); err != nil {
			return figures{}, err
		}
	}
	if t.call == nil {
		t.job.Env = slices.Concat(t.job.Env, b.linkEnv(t.link))
		t.call = func() (outcome, error) { return b.launch(t.job) }
	}
	b.host.open(t.link)
	o, err := t.call()
	f := b.host.traffic()
	b.host.open(link{})
	f.seconds, f.cpu, f.memory = o.Wall.Seconds(), o.CPU.Seconds(), float64(o.Memory)
	if err == nil && t.check != nil {
		err = t.check(o)
	}
	return f, err
}

func median(samples []figures, field func(figures) float64) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = field(s)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

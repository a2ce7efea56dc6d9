package main

import (
	"fmt"
	"slices"
)

// A trial is a job to time, with the steps around it that are not timed.
type trial struct {
	name    string
	prepare func() error // before each run
	job     job
	check   func(outcome) error // after the first run: was the work really done?
}

// figures are a trial's measurements, as floats because they are only
// compared and divided.
type figures struct {
	seconds, requests, bytes, memory float64
}

// measure returns each trial's medians, and reports them. The trials take
// turns, so that a busy moment of the machine falls on all alike.
func (b *bench) measure(trials ...trial) ([]figures, error) {
	samples := make([][]figures, len(trials))
	for round := range 1 + b.runs {
		for i, t := range trials {
			sample, err := b.sample(t, round == 0)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.name, err)
			}
			if round > 0 {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	medians := make([]figures, len(trials))
	for i, s := range samples {
		medians[i] = figures{
			seconds:  median(s, func(f figures) float64 { return f.seconds }),
			requests: median(s, func(f figures) float64 { return f.requests }),
			bytes:    median(s, func(f figures) float64 { return f.bytes }),
			memory:   median(s, func(f figures) float64 { return f.memory }),
		}
	}
	b.report.table(trials, medians)
	return medians, nil
}

func (b *bench) sample(t trial, first bool) (figures, error) {
	if t.prepare != nil {
		if err := t.prepare(); err != nil {
			return figures{}, err
		}
	}
	b.server.Reset()
	o, err := b.launch(t.job)
	traffic := b.server.Traffic()
	if err == nil && first && t.check != nil {
		err = t.check(o)
	}
	return figures{o.Wall.Seconds(), float64(len(traffic.Requests)), float64(traffic.Bytes), float64(o.Memory)}, err
}

func median(samples []figures, field func(figures) float64) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = field(s)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

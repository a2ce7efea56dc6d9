package main

import "fmt"

func matchMany(b *bench) error {
	const size, limit = 2000, 50
	t, err := b.trial(row{line: "match TASK", in: authored, before: itself, want: prints(probe)}, size, link{})
	if err != nil {
		return err
	}
	t.name = fmt.Sprintf("`skillpm match %q`, warm", probeTask)
	m, err := b.measure(t)
	if err == nil {
		b.report.atMost("Wall time in ms", m[0].seconds*1000, limit)
	}
	return err
}

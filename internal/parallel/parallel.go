// Package parallel spreads work over the machine's processors.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls work on every item, and stops at the first error or when ctx ends.
func Each[T any](ctx context.Context, items []T, work func(T) error) error {
	// Long-lived workers reuse the stacks that parsing has grown.
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		group.Go(func() error {
			for i := next.Add(1); i <= int64(len(items)); i = next.Add(1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(items[i-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// For calls work with each number below n, until ctx ends. The caller checks
// for that.
func For(ctx context.Context, n int, work func(int)) {
	_ = Each(ctx, Indexes(n), func(i int) error {
		work(i)
		return nil
	})
}

// Indexes lists the numbers below n.
func Indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Wait calls work with each number below n, at most limit at a time. It is for
// work that waits on the network, so the number of processors does not matter.
func Wait(n, limit int, work func(int)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = group.Wait()
}

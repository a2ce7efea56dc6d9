//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMemory(p *os.ProcessState) int64 {
	peak := int64(p.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it is 32 bits wide on some systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

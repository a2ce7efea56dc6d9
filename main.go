// Skillpm is a package manager for Agent Skills.
package main

import (
	"os"
	"runtime/debug"

	"github.com/skillpm/skillpm/internal/cli"
)

func main() {
	// A run is short and its heap small, so it collects garbage less often,
	// unless the heap turns out to be large.
	debug.SetGCPercent(300)
	debug.SetMemoryLimit(256 << 20)
	os.Exit(cli.Main(os.Args[1:]))
}

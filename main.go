// Skillpm is a package manager for Agent Skills.
package main

import (
	"os"
	"runtime/debug"

	"github.com/skillpm/skillpm/internal/cli"
)

func main() {
	// A run is short, so it collects garbage less often. It sets no memory limit,
	// because near one the collector would run all the time.
	debug.SetGCPercent(300)
	os.Exit(cli.Main(os.Args[1:]))
}

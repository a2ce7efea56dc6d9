// Skillpm is a package manager for Agent Skills.
package main

import (
	"os"

	"github.com/skillpm/skillpm/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }

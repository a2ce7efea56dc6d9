package main

import "os"

// peakMemory is unknown: a process's state holds only its times.
func peakMemory(*os.ProcessState) int64 { return 0 }

package main

import (
	"os"
	"syscall"
)

func peakMemory(state *os.ProcessState) int {
	return int(state.SysUsage().(*syscall.Rusage).Maxrss) << 10
}

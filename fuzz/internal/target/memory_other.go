//go:build !linux || !(amd64 || arm64)

package target

import (
	"errors"
	"os"
)

func canLimitMemory() error {
	return errors.New("--max-memory needs Linux on amd64 or arm64. " +
		"For a reader with AddressSanitizer, set ASAN_OPTIONS=max_allocation_size_mb=N instead")
}

// NewMemoryLimit gives no limit here, so nothing reaches the rest.

func limitThread(int64) error { return canLimitMemory() }

func killedByFilter(*os.ProcessState) bool { return false }

func peakOfTree(int) int64 { return 0 }

func finalPeak(*os.ProcessState) int64 { return 0 }

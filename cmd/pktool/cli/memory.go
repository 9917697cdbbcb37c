package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapBudget is the memory that the Go runtime may hold while little is live.
// With the program's own pages, it keeps a run under 64 MiB.
const heapBudget = 44 << 20

// leastRoom is what must be left of heapBudget for the collector to hold a run to it.
const leastRoom = 8 << 20

// limitGarbage keeps the collector from letting the heap double, which would take full tables past the stated
// bound. After each collection it sets a soft limit: the budget, or else a little above what is live.
// Stacks count as live, since they count against the limit, and a deeply nested value makes one large.
// A user's own setting is left alone.
func limitGarbage() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(memoryLimit(int64(live[0].Value.Uint64() + live[1].Value.Uint64())))
	// Nothing refers to this object, so its cleanup runs after the next collection.
	runtime.AddCleanup(new([64]byte), func(struct{}) { limitGarbage() }, struct{}{})
}

func memoryLimit(live int64) int64 {
	if live <= heapBudget-leastRoom {
		return heapBudget
	}
	return live*7/5 + 4<<20
}

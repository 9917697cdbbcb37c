package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapBudget is the memory that the Go runtime may hold while little is live. With the program's own pages, it keeps a run under 64 MiB.
const heapBudget = 44 << 20

// limitGarbage keeps the collector from letting the heap double, which would take full tables past the stated
// bound. After each collection it sets a soft limit a little above what is live. A user's own setting is left alone.
func limitGarbage() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(heapBudget, int64(live[0].Value.Uint64())*7/5+4<<20))
	runtime.AddCleanup(new([64]byte), func(struct{}) { limitGarbage() }, struct{}{})
}

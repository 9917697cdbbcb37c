package target

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/pktool/pktool/internal/base/terminal"
)

// MemoryLimit bounds each allocation of a reader, and the resident memory of each of its processes. The zero value is no limit.
//
// RLIMIT_AS would not do: sanitizers and Go reserve far more than they use, and a reader may take a failed malloc in its stride.
type MemoryLimit struct {
	bytes int64
	// EachOnly says that resident memory is not judged, because AddressSanitizer may hold on to what the reader has freed.
	EachOnly bool
}

// LeastMemory is the lowest limit. Go maps this much as it starts, and glibc may serve less from memory that it has already.
const LeastMemory = 32 << 20

// NewMemoryLimit returns a limit for a shell command, or says why this system cannot hold it to one. With 0 bytes there is none.
func NewMemoryLimit(bytes int64, command string) (MemoryLimit, error) {
	if bytes == 0 {
		return MemoryLimit{}, nil
	}
	if bytes < LeastMemory {
		return MemoryLimit{}, fmt.Errorf("--max-memory must be at least %s, which a runtime may take as it starts",
			terminal.Bytes(LeastMemory))
	}
	replacesOptions := strings.Contains(command, "ASAN_OPTIONS=") && !keepsOptions.MatchString(command)
	return MemoryLimit{bytes, replacesOptions}, canLimitMemory()
}

var (
	keepsOptions = regexp.MustCompile(`\$\{?ASAN_OPTIONS`)
	// What a shell says of a command that the kernel has killed for an allocation.
	shellKillNotice = regexp.MustCompile(`(?m)^.*Bad system call.*\n?`)
	// AddressSanitizer's reports of an allocation that it refuses.
	sanitizerRefusal = regexp.MustCompile(
		`Sanitizer:? (?:requested allocation size|calloc parameters overflow|failed to allocate 0x)`)
)

// tellSanitizer makes AddressSanitizer refuse a large allocation before the kernel does, since its report has the stack.
// It also keeps its quarantine of freed memory well below the limit. The user's own options come later, and so win.
func (m MemoryLimit) tellSanitizer(cmd *exec.Cmd) {
	const mebibyte = 1 << 20
	most := (m.bytes + mebibyte - 1) / mebibyte
	options := fmt.Sprintf("max_allocation_size_mb=%d:quarantine_size_mb=%d", most, min(most/16, 256))
	cmd.Env = append(cmd.Environ(), "ASAN_OPTIONS="+options+":"+os.Getenv("ASAN_OPTIONS"))
}

// watchMemory checks a process's memory until it ends.
func (p *process) watchMemory() {
	const interval = 20 * time.Millisecond
	for !p.wait(nil, interval) {
		p.checkMemory()
	}
}

// checkMemory kills a process that has held more than its limit, and reports whether it has.
func (p *process) checkMemory() bool {
	if p.limit.bytes == 0 || p.limit.EachOnly {
		return false
	}
	if p.hasExited() {
		return p.overLimit.Load() || finalPeak(p.cmd.ProcessState) > p.limit.bytes
	}
	if peakOfTree(p.cmd.Process.Pid) > p.limit.bytes {
		p.overLimit.Store(true)
		killGroup(p.cmd.Process)
	}
	return p.overLimit.Load()
}

// memoryFault words how a process that has ended went past its limit, and is empty if it did not.
// It leaves out the size, so that one fault reads the same in each case.
func (p *process) memoryFault() string {
	if p.limit.bytes == 0 {
		return ""
	}
	p.stop()
	log := p.log.String()
	most := terminal.Bytes(p.limit.bytes)
	switch {
	case killedByFilter(p.cmd.ProcessState), shellKillNotice.MatchString(log), sanitizerRefusal.MatchString(log):
		return "allocated more than " + most + " at once (--max-memory)"
	case p.checkMemory():
		return "used more than " + most + " of memory (--max-memory)"
	}
	return ""
}

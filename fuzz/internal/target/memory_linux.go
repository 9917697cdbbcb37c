//go:build amd64 || arm64

package target

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// canLimitMemory tries a filter on a thread that then ends.
func canLimitMemory() error {
	tried := make(chan error)
	go func() { tried <- limitThread(math.MaxInt64) }()
	return <-tried
}

// limitThread has the kernel kill whatever this goroutine starts when that maps more than some bytes at once.
// A filter cannot be taken off, so the goroutine keeps its thread, which ends with it. It must not allocate much itself.
func limitThread(bytes int64) error {
	runtime.LockOSThread()
	filter := allocationFilter(uint64(bytes))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("--max-memory needs no_new_privs, which this system refuses: %w", err)
	}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("--max-memory needs a seccomp filter, which this system refuses: %w", errno)
	}
	return nil
}

// allocationFilter returns a seccomp program that kills for an mmap of writable anonymous memory, or an mremap, of more than
// most bytes. It passes what only reserves addresses: PROT_NONE as Go has it, and MAP_NORESERVE as sanitizers do.
func allocationFilter(most uint64) []unix.SockFilter {
	const number, architecture = 0, 4 // offsets in struct seccomp_data
	argument := func(i uint32) uint32 { return 16 + 8*i }
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	branch := func(test uint16, k uint32, skipIfTrue, skipIfFalse uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jt: skipIfTrue, Jf: skipIfFalse}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	kill := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_KILL_PROCESS}
	// The filter has 32-bit words, and both architectures are little-endian.
	judgeSize := func(offset uint32) []unix.SockFilter {
		return []unix.SockFilter{
			load(offset + 4), branch(unix.BPF_JGT, uint32(most>>32), 3, 0), branch(unix.BPF_JEQ, uint32(most>>32), 0, 3),
			load(offset), branch(unix.BPF_JGT, uint32(most), 0, 1),
			kill, allow,
		}
	}
	native := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		native = unix.AUDIT_ARCH_AARCH64
	}
	remap := judgeSize(argument(2))
	filter := []unix.SockFilter{
		load(architecture), branch(unix.BPF_JEQ, native, 1, 0), allow,
		load(number), branch(unix.BPF_JEQ, unix.SYS_MREMAP, 0, uint8(len(remap))),
	}
	filter = append(filter, remap...)
	filter = append(filter,
		branch(unix.BPF_JEQ, unix.SYS_MMAP, 1, 0), allow,
		load(argument(2)), branch(unix.BPF_JSET, unix.PROT_WRITE, 1, 0), allow,
		load(argument(3)), branch(unix.BPF_JSET, unix.MAP_ANONYMOUS, 1, 0), allow,
		branch(unix.BPF_JSET, unix.MAP_NORESERVE, 0, 1), allow,
	)
	return append(filter, judgeSize(argument(1))...)
}

// killedByFilter reports whether SIGSYS ended a process, or the command of a shell.
func killedByFilter(state *os.ProcessState) bool {
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == syscall.SIGSYS || state.ExitCode() == 128+int(syscall.SIGSYS)
}

// peakOfTree returns the most bytes that a running process, or one that its first thread has started, has had resident.
// A process may end at any moment, so what cannot be read counts as nothing.
func peakOfTree(pid int) int64 {
	peak := peakOf(pid)
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for word := range strings.FieldsSeq(string(children)) {
		if child, err := strconv.Atoi(word); err == nil {
			peak = max(peak, peakOfTree(child))
		}
	}
	return peak
}

func peakOf(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	digits, _, _ := strings.Cut(rest, "kB")
	kibibytes, _ := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
	return kibibytes << 10
}

// finalPeak is peakOfTree for a process that has ended.
// Linux starts that figure at the parent's, so a lower one is unknown, and 0.
func finalPeak(state *os.ProcessState) int64 {
	const slack = 4 << 20 // the kernel's counters lag
	usage, ok := state.SysUsage().(*syscall.Rusage)
	if !ok || usage.Maxrss<<10 <= peakOf(os.Getpid())+slack {
		return 0
	}
	return usage.Maxrss << 10
}

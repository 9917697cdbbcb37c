//go:build !windows

package target

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/pktool/pktool/internal/base/terminal"
)

// shellRefused reports whether an exit code says that the shell could not run a command.
func shellRefused(_ string, code int) bool {
	const notExecutable, notFound = 126, 127
	return code == notExecutable || code == notFound
}

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", command) }

func quote(word string) string { return terminal.ShellWord(word) }

func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func killGroup(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // the group may be empty already
	_ = p.Kill()                              // and its leader may have left it
}

// signalOf names the signal that ended a process, or the command of a shell, which adds 128 to its number.
func signalOf(state *os.ProcessState) string {
	status, ok := state.Sys().(syscall.WaitStatus)
	if ok && status.Signaled() {
		return status.Signal().String()
	}
	signal := syscall.Signal(state.ExitCode() - 128)
	switch signal {
	case syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGKILL, syscall.SIGSEGV:
		return signal.String()
	}
	return ""
}

func isRefusal(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

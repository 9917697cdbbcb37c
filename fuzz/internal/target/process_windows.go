package target

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// shellRefused reports whether an exit code says that cmd.exe could not run a command. For one that is missing,
// a batch file gives 9009, but cmd /C gives 1, as a reader that crashes may.
func shellRefused(command string, code int) bool {
	const notExecutable, notFound = 9020, 9009
	return code == notExecutable || code == notFound || code == 1 && cmdMisses(command, isProgram)
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil || errors.Is(err, exec.ErrDot) // cmd.exe does look in the current folder
}

func shell(command string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + command + `"`}
	return cmd
}

func quote(word string) string { return `"` + word + `"` }

func isolate(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags = syscall.CREATE_NEW_PROCESS_GROUP
}

// killGroup ends the tree of a process that still runs. The number of one that has ended may be another's.
func killGroup(p *os.Process) {
	_ = p.WithHandle(func(uintptr) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() // it may have ended meanwhile
	})
	_ = p.Kill()
}

func signalOf(*os.ProcessState) string { return "" }

func isRefusal(err error) bool { return errors.Is(err, syscall.WSAECONNRESET) }

package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// stopSignals returns the signals that ask a run to end. A hangup that nohup has turned off stays off.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// untilInterrupted returns a context that one of [stopSignals] ends. A second Ctrl-C ends the process.
func untilInterrupted() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	context.AfterFunc(ctx, func() {
		signal.Ignore(syscall.SIGHUP) // a closed terminal can send two: the shell's and the kernel's
		stop()
	})
	return ctx
}

// surviveClosedPipe makes a write to a closed standard output return an error, where it would end the process.
func surviveClosedPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

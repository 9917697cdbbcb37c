package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/outfile"
)

// printJSON writes a report as one line of JSON that is safe on a terminal.
func printJSON[Report any](w io.Writer, report Report) error {
	encoder := json.NewEncoder(compactWriter{w})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// compactWriter takes one whole JSON text at a time.
type compactWriter struct{ io.Writer }

func (w compactWriter) Write(text []byte) (int, error) {
	_, err := w.Writer.Write(append(jsontext.AppendCompact(nil, text), '\n'))
	return len(text), err
}

// writeFile calls write with the output at path, which appears only if write succeeds.
// An interrupt leaves what was there before. The output may not be one of reads.
func writeFile(path string, reads []string, write func(io.Writer) error) error {
	file, err := outfile.Create(path, reads)
	if err != nil {
		return err
	}
	defer file.Abort()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, stopSignals()...)
	defer close(interrupts)
	defer signal.Stop(interrupts)
	// Aborting makes write fail, and that failure must not end the process before the interrupt does.
	var ending sync.Once
	defer ending.Do(func() {})
	go func() {
		received := <-interrupts // nil once the channel is closed
		if number, interrupted := received.(syscall.Signal); interrupted {
			ending.Do(func() {
				file.Abort()
				os.Exit(128 + int(number))
			})
		}
	}()
	if err := write(file); err != nil {
		return err
	}
	return file.Commit()
}

func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	if runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)) {
		return true
	}
	return errors.Is(err, syscall.EPIPE)
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// job is a process to measure.
type job struct {
	line     []string
	cores    int  // 0 means 1
	mayFault bool // some messages do not decode, so the exit code may be 1
}

// usage is what a run cost.
type usage struct {
	cpu, wall time.Duration
	peak      int // bytes; 0 where the system does not say
}

// times returns how many times the CPU time of a baseline u took.
func (u usage) times(baseline usage) float64 { return u.cpu.Seconds() / baseline.cpu.Seconds() }

func (u usage) perSecond(count int) float64 { return float64(count) / u.cpu.Seconds() }

func (j job) run(stdout io.Writer) (usage, error) {
	var stderr strings.Builder
	cmd := exec.Command(j.line[0], j.line[1:]...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cmp.Or(j.cores, 1)))
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	state := cmd.ProcessState
	if err != nil && (!j.mayFault || state.ExitCode() != 1) {
		return usage{}, fmt.Errorf("%s: %w\n%s", strings.Join(j.line, " "), err, &stderr)
	}
	return usage{state.UserTime() + state.SystemTime(), time.Since(start), peakMemory(state)}, nil
}

func (j job) saveAs(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = j.run(file)
	return errors.Join(err, file.Close())
}

// alternate runs the jobs in turn, round after round. It returns the least times of each, and the most memory.
func (b *bench) alternate(jobs ...job) ([]usage, error) {
	best := make([]usage, len(jobs))
	for round := range max(b.rounds, 1) {
		for i, j := range jobs {
			got, err := j.run(nil)
			if err != nil {
				return nil, err
			}
			if round == 0 {
				best[i] = got
			}
			best[i] = usage{min(best[i].cpu, got.cpu), min(best[i].wall, got.wall), max(best[i].peak, got.peak)}
		}
	}
	return best, nil
}

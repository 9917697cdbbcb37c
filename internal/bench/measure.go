package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// job is a command line, which may begin with one NAME=VALUE for its environment.
type job []string

// usage is what a run cost.
type usage struct {
	cpu, wall time.Duration
	peak      int // bytes; 0 where the system does not say
}

func cpu(u usage) float64  { return u.cpu.Seconds() }
func wall(u usage) float64 { return u.wall.Seconds() }

func (j job) run(stdout io.Writer) (usage, error) {
	environment := os.Environ()
	if strings.Contains(j[0], "=") {
		environment, j = append(environment, j[0]), j[1:]
	}
	var stderr strings.Builder
	cmd, start := exec.Command(j[0], j[1:]...), time.Now()
	cmd.Env, cmd.Stdout, cmd.Stderr = environment, stdout, &stderr
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", strings.Join(j, " "), err, &stderr)
	}
	state := cmd.ProcessState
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

// compare returns a job's median run, and the median of its ratios to the baseline's runs on either side.
func (b *bench) compare(j, baseline job, by func(usage) float64) (median usage, ratio float64, err error) {
	runs, around := make([]usage, b.rounds), make([]usage, b.rounds+1)
	for i := range around {
		if baseline != nil {
			around[i], err = baseline.run(nil)
		}
		if err == nil && i < len(runs) {
			runs[i], err = j.run(nil)
		}
		if err != nil {
			return usage{}, 0, err
		}
	}
	ratios := make([]float64, len(runs))
	for i, run := range runs {
		ratios[i] = 2 * by(run) / (by(around[i]) + by(around[i+1]))
	}
	slices.Sort(ratios)
	slices.SortFunc(runs, func(x, y usage) int { return cmp.Compare(by(x), by(y)) })
	return runs[len(runs)/2], ratios[len(ratios)/2], nil
}

package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	progressDelay    = 500 * time.Millisecond // a shorter run shows no bar
	progressInterval = 100 * time.Millisecond
	barWidth         = 30
	eraseLine        = "\r\x1b[K"
)

// Progress is a writer that keeps a progress bar below what is written through it.
// It draws only on a terminal, and only once a run has proved long.
type Progress struct {
	mutex   sync.Mutex
	out     io.Writer
	measure func() (done, total int64)
	timer   *time.Timer // nil when no bar is to be drawn
	drawn   bool
}

// NewProgress returns a writer to out that shows no bar until [Progress.Start].
func NewProgress(out io.Writer) *Progress { return &Progress{out: out} }

// Start shows the bar. Measure is called from another goroutine, and gives bytes; a total of 0 is unknown.
func (p *Progress) Start(measure func() (done, total int64)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil && takesEscapes(p.out) {
		p.measure = measure
		p.timer = time.AfterFunc(progressDelay, p.draw)
	}
}

func (p *Progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil {
		fmt.Fprint(p.out, eraseLine, progressText(p.measure()))
		p.drawn = true
		p.timer.Reset(progressInterval)
	}
}

func progressText(done, total int64) string {
	if total <= 0 {
		return Bytes(done) + " read"
	}
	done = min(done, total)
	filled := int(done * barWidth / total)
	blocks := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
	return fmt.Sprintf("%s %3d%% of %s", blocks, done*100/total, Bytes(total))
}

// Write writes whole lines above the bar.
func (p *Progress) Write(lines []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
	return p.out.Write(lines)
}

// Stop removes the bar. Writing still works.
func (p *Progress) Stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
	p.erase()
}

func (p *Progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, eraseLine)
		p.drawn = false
	}
}

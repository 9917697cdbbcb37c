package stats

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/internal/base/terminal"
)

// Budget is the most that a measure may be, in bytes or in bytes a second.
type Budget struct {
	// Measure is one of these:
	//
	//	size        the largest message
	//	mean        the mean message
	//	rate        the mean rate of any one flow
	//	peak        the busiest second of any one flow
	//	total       the mean rate of all flows together
	//	total:PATH  the part of that under a path of the report
	Measure string `json:"measure"`
	Limit   int64  `json:"limit"`
}

// Verdict is a budget, and what was measured.
type Verdict struct {
	Budget
	Actual   float64 `json:"actual"`
	Where    string  `json:"where,omitempty"` // the frame or the flow
	Exceeded bool    `json:"exceeded"`
}

var measures = []string{"size", "mean", "rate", "peak", "total"}

// Validate reports a measure that does not exist. A path is checked only against a report.
func (b Budget) Validate() error {
	for _, measure := range measures {
		if b.Measure == measure || strings.HasPrefix(b.Measure, "total:") {
			return nil
		}
	}
	suggestion := spelling.Suggest(b.Measure, measures)
	return fmt.Errorf("unknown measure %.40q%s; choose %s, or total:PATH", b.Measure, suggestion, strings.Join(measures, ", "))
}

func (b Budget) isRate() bool { return b.Measure != "size" && b.Measure != "mean" }

// Check judges a budget, and adds the verdict to the report. A budget that nothing could exceed is an error.
func (r *Report) Check(b Budget) (Verdict, error) {
	v := Verdict{Budget: b}
	if err := b.Validate(); err != nil {
		return v, err
	}
	switch {
	case r.Messages == 0:
		return v, errors.New("there is no message to measure")
	case b.isRate() && r.Seconds == 0:
		return v, errors.New("a rate needs messages with different times")
	}
	switch b.Measure {
	case "size":
		v.Actual = float64(r.Sizes.Largest)
		v.Where = fmt.Sprintf("frame %d", r.Sizes.LargestFrame)
	case "mean":
		v.Actual = r.Sizes.Mean
	case "total":
		v.Actual = r.BytesPerSecond
	case "rate", "peak":
		if err := r.checkFlows(&v); err != nil {
			return v, err
		}
	default:
		bits, err := r.bitsUnder(strings.TrimPrefix(b.Measure, "total:"))
		if err != nil {
			return v, err
		}
		v.Actual = perSecond(float64(bits)/8, r.Seconds)
	}
	v.Exceeded = v.Actual > float64(b.Limit)
	r.Budgets = append(r.Budgets, v)
	return v, nil
}

// checkFlows measures the worst single flow. The row that later flows share is a sum, so it says nothing of any one.
func (r *Report) checkFlows(v *Verdict) error {
	known := r.overflow.of.row()
	known.PeakBytes = r.overflow.least
	for _, flows := range [...][]Flow{r.Flows, {known}} {
		for _, f := range flows {
			actual := f.BytesPerSecond
			if v.Measure == "peak" {
				actual = float64(f.PeakBytes)
			}
			if !f.Other && actual > v.Actual {
				v.Actual, v.Where = actual, f.name()
			}
		}
	}
	most := float64(r.overflow.most)
	if v.Measure == "rate" {
		// A life of a second or more overlaps fewer than three times as many whole seconds.
		most *= 3 / min(r.Seconds, 1)
	}
	limit := float64(v.Limit)
	if v.Actual <= limit && most > limit {
		return fmt.Errorf("the flows after the first %s are not measured one by one, and one of them may be over it; "+
			"choose fewer with --where", terminal.Count(MaxFlows))
	}
	return nil
}

// bitsUnder takes a path as the report or as a query writes it.
func (r *Report) bitsUnder(path string) (int64, error) {
	var found *branch
	var paths []string
	r.tree.walk(nil, func(b *branch, steps []string) {
		own := pathOf(steps)
		paths = append(paths, own)
		if found == nil && (own == path || strings.ReplaceAll(own, "[]", "") == path) {
			found = b
		}
	})
	if found == nil {
		return 0, fmt.Errorf("no message has bits under %.80q%s", path, spelling.Suggest(path, paths))
	}
	return found.all, nil
}

// String gives "size: 1,312 B (frame 9) is over the budget of 1,200 B".
func (v Verdict) String() string {
	unit, verdict, where := " B", "within", ""
	if v.isRate() {
		unit = " B/s"
	}
	if v.Exceeded {
		verdict = "over"
	}
	if v.Where != "" {
		where = " (" + v.Where + ")"
	}
	actual := terminal.Count(int64(v.Actual))
	if _, fraction, found := strings.Cut(number(v.Actual), "."); found {
		actual += "." + fraction
	}
	limit := terminal.Count(v.Limit)
	return terminal.Escape(fmt.Sprintf("%s: %s%s%s is %s the budget of %s%[3]s", v.Measure, actual, unit, where, verdict, limit))
}

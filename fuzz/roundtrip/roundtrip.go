// Package roundtrip checks that messages encode back to the bits that they were decoded from.
//
// [Run] (roundtrip.go) takes the messages from a pipeline, and [Generate] (generate.go) makes them from the schema.
// Both have internal/reencode encode each again, and count the differences in a [Report] (report.go).
package roundtrip

import (
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/fuzz/internal/reencode"
)

// Run checks every message of a pipeline, on every core. After an error, the report covers what came before it.
func Run(p *decode.Pipeline) (*Report, error) {
	report := newReport()
	options := p.Options()
	return report, p.Run(func() decode.Consumer {
		return &batch{checker: reencode.NewChecker(options.Schema.Codec, options.Limits), total: report}
	})
}

// batch checks the messages that one goroutine takes.
type batch struct {
	checker *reencode.Checker
	own     Report
	total   *Report
}

func (b *batch) Take(r *decode.Result) (full bool) {
	var found *reencode.Difference
	switch {
	case r.Err != nil:
		b.own.add(Difference{
			File: r.File, Frame: r.Frame, Outcome: Undecodable,
			Path: r.Err.Path, Bit: r.Err.Bit, Message: r.Err.Message,
		})
		return false
	case r.Type == nil:
		b.own.Skipped++
		return false
	case r.Context.Tables != nil:
		r.Context.Tables.Before(func() { found = b.checker.Check(r.Type, r.Value, r.Context) })
	default:
		found = b.checker.Check(r.Type, r.Value, r.Context)
	}
	b.own.count(found, Difference{File: r.File, Frame: r.Frame})
	return false
}

func (b *batch) Commit() error {
	b.total.merge(&b.own)
	b.own = Report{Differences: b.own.Differences[:0]}
	return nil
}

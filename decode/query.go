package decode

import (
	"iter"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Query returns the checked form of Where, Each and Fields, or nil if there is none of them.
func (p *Pipeline) Query() *types.Query { return p.query }

// SubjectTypes returns the types that a subject may have: those of the items of Each, or else of the messages.
func (p *Pipeline) SubjectTypes() []*types.Type {
	if p.query == nil || p.query.Each == nil {
		return p.queriedRoots()
	}
	subject := p.query.Each
	for subject.Op == types.Each {
		subject = subject.Y
	}
	return subject.Types
}

// match reports whether the query keeps a message. It goes through every
// subject and field, so that a failure is met here, before anything is printed.
func (s *stage) match(r *Result) (bool, *bitio.Error) {
	r.subjects = 0
	r.fillEnvelope(&s.envelope, s.pipeline.start)
	err := s.matcher.Each(r.Root(), &s.envelope, func(codec.Node) bool {
		for i := range s.pipeline.query.Values {
			s.matcher.Values(i, func(codec.Node) bool { return true })
		}
		r.subjects++
		return true
	})
	return r.subjects > 0, err
}

// CountSubjects returns the number of [Result.Subjects].
func (r *Result) CountSubjects() int { return max(r.subjects, 1) }

// Subjects yields the items of [Options.Each] that Where keeps or, without Each, the root, which may not exist.
// It works only while a consumer is being given the result.
func (r *Result) Subjects() iter.Seq[codec.Node] {
	return func(yield func(codec.Node) bool) {
		if r.stage == nil || r.stage.matcher == nil {
			yield(r.Root())
		} else {
			_ = r.stage.matcher.Each(r.Root(), &r.stage.envelope, yield) // match has done the same without an error
		}
	}
}

// Cells yields the value of one of [Options.Fields] for the subject that was last yielded: one value, or one
// for each item of the lists that its path goes through. A value that is absent is a node that does not exist.
func (r *Result) Cells(field int) iter.Seq[codec.Node] {
	return func(yield func(codec.Node) bool) { r.stage.matcher.Cells(field, yield) }
}

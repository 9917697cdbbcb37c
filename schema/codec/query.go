package codec

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Matcher answers a query about one message after another. It is not safe for concurrent use.
type Matcher struct {
	machine
	checked   *types.Query
	errorSink bitio.Writer // only its failure is used
	nothing   Value
	subjects  []Node
	envelope  *Envelope
	where     func() bool
}

// NewMatcher returns a matcher for a query that was checked against the codec's schema.
func (c *Codec) NewMatcher(query *types.Query) *Matcher {
	q := &Matcher{checked: query, subjects: make([]Node, query.Slots)}
	q.init(c, Limits{Values: MostValues})
	q.at = &q.errorSink
	q.query = q
	q.rangeKind = bitio.Check
	q.buffer = q.errorSink.Bytes
	if query.Where != nil {
		q.where = q.compile(query.Where)
	}
	return q
}

// Each calls yield, while it returns true, for each subject of a message that the query keeps: the
// root or, with --each, an item. The root may not exist. The error is that of an expression, such as an overflow.
func (q *Matcher) Each(root Node, envelope *Envelope, yield func(subject Node) bool) *bitio.Error {
	q.errorSink.Reset()
	q.temp.reset(q.Codec)
	q.out, q.envelope, q.subjects[0] = &q.nothing, envelope, root
	q.ctx.From = envelope.From
	q.ctx.Channel = envelope.Channel
	q.steps = 4*baseSteps + 64*root.Descendants()
	keep := func(subject Node) bool {
		if q.where != nil && !q.where() {
			return q.errorSink.Failure() == nil
		}
		return q.errorSink.Failure() == nil && yield(subject)
	}
	if q.checked.Each == nil {
		keep(root)
	} else {
		q.values(q.checked.Each, false, keep)
	}
	return q.errorSink.Failure()
}

// Match reports whether the query keeps any subject of a message.
func (q *Matcher) Match(root Node, envelope *Envelope) (matched bool, err *bitio.Error) {
	err = q.Each(root, envelope, func(Node) bool {
		matched = true
		return false
	})
	return matched, err
}

// Values calls yield, while it returns true, for each value of one of the query's expressions. There is
// none if it is absent, and one for each item if its path goes through a list. Call it from within Each's yield.
func (q *Matcher) Values(index int, yield func(Node) bool) {
	q.values(q.checked.Values[index], false, yield)
}

// Cells is Values with a node that does not exist wherever a value is absent, so that the values of one list's items line up.
func (q *Matcher) Cells(index int, yield func(Node) bool) {
	q.values(q.checked.Values[index], true, yield)
}

// values reports whether to go on.
func (q *Matcher) values(e *types.Expr, absentToo bool, yield func(Node) bool) bool {
	if e.Op != types.Each {
		n := q.operand(e)
		return !q.failed() && (!n.Exists() && !absentToo || yield(n))
	}
	list := q.node(e.X)
	if isOwnItem(e, list) {
		q.subjects[e.Slot] = list
		return q.values(e.Y, absentToo, yield)
	}
	for item := list.First(); item.Exists() && list.Type().Kind == types.List; item = list.After(item) {
		q.subjects[e.Slot] = item
		if !q.values(e.Y, absentToo, yield) {
			return false
		}
	}
	return true
}

func isOwnItem(e *types.Expr, n Node) bool {
	return e.OrSelf && (n.Type().Kind == types.Struct || n.Type().Kind == types.Union)
}

// quantify evaluates any or all. Both are false of a list that is absent.
func (q *Matcher) quantify(e *types.Expr) bool {
	list := q.node(e.X)
	all := e.Op == types.All
	if isOwnItem(e, list) {
		q.subjects[e.Slot] = list
		holds, _ := q.condition(e.Y)
		return holds
	}
	if list.Type().Kind != types.List {
		return false
	}
	mark := q.temp.mark()
	for item := list.First(); item.Exists() && q.spend(1); item = list.After(item) {
		q.subjects[e.Slot] = item
		holds, ok := q.condition(e.Y)
		q.temp.truncate(mark)
		if !ok || holds != all {
			return holds
		}
	}
	return all
}

package cfamily

import (
	"fmt"
	"regexp"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file prints the statements that record a failure, or leave after one.

// hasFailed returns the condition of a Leave.
func (b *body) hasFailed(s *code.Stmt) string {
	step := list(b.quote(s.Text), b.terms(s.Terms))
	switch {
	case s.Text == "":
		return fmt.Sprintf(b.failed, b.stream())
	case len(s.Terms) > 1:
		return fmt.Sprintf(b.failedAtItems, b.stream(), step)
	}
	return fmt.Sprintf(b.failedAt, b.stream(), step)
}

func (b *body) fail(s *code.Stmt) {
	bit, message := s.Terms[0], b.message(s.Text, s.Terms[1:])
	if s.Kind == bitio.Value && isUse(bit, code.Position) && !b.fn.Job.Reads() {
		b.line("%s.%s(%s);", b.stream(), b.functionName("reject"), message)
		return
	}
	b.line("%s.%s(%s, %s, %s);", b.stream(), b.functionName("fail"), b.kind(s.Kind), b.term(bit), message)
}

func (b *body) kind(kind bitio.Kind) string {
	return b.runtime + "ErrorKind" + b.separator + pascal(string(kind))
}

var verbs = regexp.MustCompile(`%(%|#x|[dqv])`)

// message returns the parts of an error's message, which the runtime joins.
func (b *body) message(format string, args []*code.Term) string {
	var parts []string
	text, done := "", 0
	for _, at := range verbs.FindAllStringIndex(format, -1) {
		verb := format[at[0]:at[1]]
		text, done = text+format[done:at[0]], at[1]
		if verb == "%%" {
			text += "%"
			continue
		}
		arg := args[0]
		args = args[1:]
		if arg.Op == code.Literal && arg.Form.IsInteger() {
			text += shownLiteral(verb, arg.Min)
			continue
		}
		if text != "" {
			parts = append(parts, b.quote(text))
		}
		parts, text = append(parts, b.shown(verb, arg)), ""
	}
	text += format[done:]
	if text != "" {
		parts = append(parts, b.quote(text))
	}
	return list(parts...)
}

func shownLiteral(verb string, n types.Int) string {
	if n.Negative() {
		return fmt.Sprintf(verb, n.Int64())
	}
	return fmt.Sprintf(verb, n.Uint64())
}

func (b *body) shown(verb string, t *code.Term) string {
	switch {
	case t.Form.Kind == code.String || t.Form.Kind == code.Bytes:
		return fmt.Sprintf(b.inQuotes, b.term(converted(t, stringForm)))
	case verb == "%#x":
		return fmt.Sprintf(b.inHex, b.exact(converted(t, uint64Form)).operand())
	}
	return b.term(t).code
}

package codec

// UseReference turns off the programs, which tests compare with the interpreter.
func (m *machine) UseReference() { m.interpretOnly = true }

// GaveUp reports whether a program left a value of the last message to the interpreter.
func (d *Decoder) GaveUp() bool { return d.wasted > 0 }

// UseEvaluator makes a matcher evaluate its condition, which tests compare with the compiled one.
func (q *Matcher) UseEvaluator() {
	q.where = func() bool {
		holds, _ := q.condition(q.checked.Where)
		return holds
	}
}

// UseReference turns off the scan, which tests compare with the reference parser.
func (p *Parser) UseReference() { p.skipsScan = true }

package bytecode

// The first two instructions. A jump that has no label gives up.
const (
	giveUp = iota
	entry
)

// link joins the instructions by pointers, which pass over plain jumps, and returns the first.
func link(code []Instruction) *Instruction {
	at := func(index int32) *Instruction {
		for hops := 0; code[index].Op == Jump && hops < 8; hops++ {
			index = code[index].target
		}
		return &code[index]
	}
	for i := range code {
		in := &code[i]
		in.Target = at(in.target)
		if i+1 < len(code) {
			in.Next = at(int32(i + 1))
		}
		switch in.Op {
		case Fused:
			in.Layout.link(at)
		case Switch:
			in.linkCases(at)
		case Edits:
			in.Change, in.Plain = at(in.change), at(in.plain)
		}
	}
	return at(entry)
}

func (layout *Layout) link(at func(int32) *Instruction) {
	if layout == nil {
		return
	}
	layout.Next = at(layout.next)
	for _, branch := range layout.Branches {
		branch.link(at)
	}
}

// linkCases puts the small cases of a switch in its table, and the others in its map.
func (in *Instruction) linkCases(at func(int32) *Instruction) {
	const mostInTable = 1 << 10
	in.Sparse = map[uint64]*Instruction{}
	for value, start := range in.cases {
		if value >= mostInTable {
			in.Sparse[value] = at(start)
			continue
		}
		for uint64(len(in.Table)) <= value {
			in.Table = append(in.Table, in.Target)
		}
		in.Table[value] = at(start)
	}
}

// CaseFor returns where a Switch goes for a value.
func (in *Instruction) CaseFor(value uint64) *Instruction {
	if value < uint64(len(in.Table)) {
		return in.Table[value]
	}
	start := in.Sparse[value]
	if start != nil {
		return start
	}
	return in.Target
}

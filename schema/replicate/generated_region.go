package replicate

// ending is the end of a value that runs to the end of its region, with the arguments of [Writer.EndsHere].
type ending struct{ pos, leave, unit int }

// EndsHere is for generated code. It notes the end of a value that a reader takes to run up to the region's last leave bytes.
// A unit is the fewest bits that a reader would take for more of the value, or 0 if it looks only at whole bytes.
func (w *Writer) EndsHere(leave, unit int) {
	w.endings = append(w.endings, ending{w.Pos(), leave, unit})
}

// EndRegion is for generated code. It refuses a region that a reader would divide elsewhere.
// An exact region is measured in bits, so it has no spare ones.
func (w *Writer) EndRegion(exact bool) {
	end := w.Pos()
	if !exact {
		end = (end + 7) &^ 7
	}
	for _, x := range w.endings {
		left, spare := (end-x.pos)/8, (end-x.pos)%8
		if left != x.leave || x.unit > 0 && (spare >= x.unit || exact && spare > 0) {
			w.Reject("a value that runs to the last %d bytes of its region is followed by %d bits", x.leave, end-x.pos)
		}
	}
	w.endings = w.endings[:0]
}

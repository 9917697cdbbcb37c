package stats

import (
	"fmt"
	"strings"

	"github.com/pktool/pktool/internal/base/csvtext"
	"github.com/pktool/pktool/internal/base/terminal"
)

// AppendCSV appends the fields as CSV, under a header. A share is a fraction of 1.
func (r *Report) AppendCSV(dst []byte) []byte {
	dst = append(dst, "path,count,bits,share,bytes_per_second\n"...)
	for _, f := range r.Fields {
		dst = fmt.Appendf(csvtext.Append(dst, f.Path), ",%d,%d,%.6f,", f.Count, f.Bits, float64(f.Bits)/float64(r.Bits))
		if r.Seconds > 0 {
			dst = append(dst, number(perSecond(float64(f.Bits)/8, r.Seconds))...)
		}
		dst = append(dst, '\n')
	}
	return dst
}

// AppendFolded appends the fields as the stacks that flame-graph tools read: "entities;[];x 35963298".
func (r *Report) AppendFolded(dst []byte) []byte {
	for _, f := range r.Fields {
		for i, step := range f.steps {
			if i > 0 {
				dst = append(dst, ';')
			}
			dst = append(dst, strings.ReplaceAll(terminal.Escape(step), ";", ":")...)
		}
		dst = fmt.Appendf(dst, " %d\n", f.Bits)
	}
	return dst
}

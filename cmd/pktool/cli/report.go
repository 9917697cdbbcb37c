package cli

import (
	"encoding/json"
	"io"

	"github.com/pktool/pktool/internal/base/jsontext"
)

// printJSON writes a report as one line of JSON that is safe on a terminal.
func printJSON[Report any](w io.Writer, report Report) error {
	encoder := json.NewEncoder(compactWriter{w})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// compactWriter takes one whole JSON text at a time.
type compactWriter struct{ io.Writer }

func (w compactWriter) Write(text []byte) (int, error) {
	_, err := w.Writer.Write(append(jsontext.AppendCompact(nil, text), '\n'))
	return len(text), err
}

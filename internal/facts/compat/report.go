package compat

import (
	"fmt"
	"io"

	"github.com/pktool/pktool/internal/base/terminal"
)

// Change is a difference between two versions of a schema.
type Change struct {
	Path    string `json:"path"` // a type and a field in it, under their old names
	Message string `json:"message"`
	// Breaks is false for a change that old messages survive, though old readers may not accept new ones.
	Breaks bool `json:"breaks"`
}

// Report lists the changes from one version to the next, those that break the wire first.
type Report struct {
	Breaking int      `json:"breaking"`
	Changes  []Change `json:"changes"`
}

// reportOf puts the changes that break the wire first, and otherwise keeps their order.
func reportOf(changes []Change) Report {
	breaks, notes := []Change{}, []Change{}
	for _, change := range changes {
		if change.Breaks {
			breaks = append(breaks, change)
		} else {
			notes = append(notes, change)
		}
	}
	return Report{Breaking: len(breaks), Changes: append(breaks, notes...)}
}

// Print writes a line for each change, and the verdict.
func (r Report) Print(w io.Writer) error {
	var text string
	for _, c := range r.Changes {
		prefix := "note: "
		if c.Breaks {
			prefix = "breaks: "
		}
		text += prefix + terminal.Escape(c.Path+": "+c.Message) + "\n"
	}
	switch r.Breaking {
	case 0:
		text += "no change breaks the wire"
	case 1:
		text += "1 change breaks the wire"
	default:
		text += fmt.Sprint(r.Breaking, " changes break the wire")
	}
	_, err := fmt.Fprintln(w, text)
	return err
}

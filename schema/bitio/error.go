package bitio

import (
	"fmt"
	"strings"
)

// Kind classifies an [Error]. Its text is the "kind" of a record's error.
type Kind string

// The kinds of error.
const (
	Truncated Kind = "truncated" // the input ends inside a value
	Range     Kind = "range"     // the bits hold a value that the type forbids
	Constant  Kind = "constant"  // a constant field or padding has another value
	Checksum  Kind = "checksum"  // a hash does not match
	Check     Kind = "check"     // a check, a derived field or an expression fails
	Trailing  Kind = "trailing"  // input is left over
	Limit     Kind = "limit"     // a limit on size, nesting or work is exceeded
	State     Kind = "state"     // a baseline or table entry was never seen
	Value     Kind = "value"     // a value cannot be written
)

// Error says where and why a packet could not be read or written.
type Error struct {
	Kind    Kind   `json:"kind"`
	Path    string `json:"path"` // such as entities[3].health; empty for the whole message
	Bit     int    `json:"bit"`  // from the start of the message
	Message string `json:"message"`
}

func (e *Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("bit %d: %s", e.Bit, e.Message)
	}
	return fmt.Sprintf("%s: bit %d: %s", e.Path, e.Bit, e.Message)
}

// Within puts a field's name, or an index such as "[3]", in front of the path.
func (e *Error) Within(step string) {
	if step != "" && e.Path != "" && !strings.HasPrefix(e.Path, "[") {
		step += "."
	}
	e.Path = step + e.Path
}

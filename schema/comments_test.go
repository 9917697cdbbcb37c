package schema_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
)

func TestCommentsBelongToTheNameThatBeginsALine(t *testing.T) {
	const text = `// About the file.

// A unit.
//
// It moves.
struct Unit { // or not
    // Unique.
    id u8
    hp int(0, 100) // in "percent"
    a u1; b u1 // whose?
    name string(u8) = "// no comment"
    if a == 1 {
        let twice = id * 2 // doubled
    }
}
enum Team u2 { red, blue } // sides
enum Kind u2 {
    player, // a person
    npc, pet // either
}
`
	want := map[string]string{
		"Unit": "A unit.\n\nIt moves.\nor not", "Unit.id": "Unique.", "Unit.hp": `in "percent"`, "Unit.twice": "doubled",
		"Team": "sides", "Kind.player": "a person",
	}
	for _, ending := range []string{"\n", "\r\n"} {
		s, err := schema.Parse("test.pks", strings.ReplaceAll(text, "\n", ending), schema.Options{})
		require.NoError(t, err)
		require.Equal(t, want, s.Comments())
	}
}

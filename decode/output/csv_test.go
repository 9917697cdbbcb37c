package output

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

func TestColumnsStayWithinTheirLimit(t *testing.T) {
	source := "struct L0 { a bool; b bool }\n"
	for level := 1; level <= 40; level++ {
		source += fmt.Sprintf("struct L%d { a L%d; b L%[2]d }\n", level, level-1)
	}
	s, err := schema.Parse("wide.pks", source, schema.Options{Root: "L40"})
	require.NoError(t, err)
	columns := columnsOf(s.Protocol.Roots())
	require.Len(t, columns, maxColumns)
	assert.Equal(t, "a.a.a.a.a.a.a.a.a.a", columns[0].name())
	assert.True(t, columns[0].whole)
}

func TestThePathCursorAgreesWithPath(t *testing.T) {
	const source = "struct In { _n u8 = 1; v [u8][2]u4 }\nstruct Root { items [u8]In; z u8 }"
	s, err := schema.Parse("game.pks", source, schema.Options{Root: "Root"})
	require.NoError(t, err)
	var v codec.Value
	payload := []byte{2, 1, 2, 0x12, 0x34, 1, 1, 0x56, 9}
	require.Nil(t, s.Codec.NewDecoder(codec.Limits{}).Decode(&v, s.Protocol.Server, payload, nil))
	var cursor pathCursor
	cursor.reset(v.Root())
	for _, stride := range []int{1, 3, v.Len() - 1} {
		for i := range v.Len() {
			n := v.At(i * stride % v.Len())
			assert.Equal(t, n.Path(), string(cursor.to(n)))
		}
	}
}

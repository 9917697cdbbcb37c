package gengo

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
)

func TestEveryPrimitiveHasATemplateThatNamesWhatThereIs(t *testing.T) {
	text := &code.Form{Kind: code.String, Elem: &code.Form{Kind: code.Bytes}}
	arg := &code.Term{Form: text, Table: &code.Table{}}
	b := (&printer{Program: &code.Program{}}).newBody()
	for p := range code.Primitives {
		template := b.template(&code.Term{Primitive: p, Form: text, Args: []*code.Term{arg, arg, arg}})
		require.True(t, template != "" || p == code.IsNull, "primitive %d", p)
		for _, found := range hole.FindAllString(template, -1) {
			isHelper := slices.ContainsFunc(helpers(), func(h helper) bool { return "$"+h.name == found })
			require.True(t, found[0] != '$' || isHelper || packages[found[1:]] != "" || found == "$components", found)
		}
	}
}

func TestHelpersHaveNamesOfTheirOwn(t *testing.T) {
	taken := gen.Namespace{}
	for _, h := range helpers() {
		require.Equal(t, h.name, taken.Claim(h.name))
	}
}

package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/facts/compat"
	"github.com/pktool/pktool/schema"
)

func TestDeclaredTransports(t *testing.T) {
	for text, breaks := range map[string]bool{
		"struct D { n «u8|u16»; m u8 @deliver(order: n) }":                                                    true,
		"struct D { n u8; m u8 @deliver(«order|newest»: n) }":                                                 true,
		"struct D { n u8; m u8 @deliver(order: n, first: «0|1») }":                                            true,
		"struct D { a sized<u8>(1)«| @deliver»; m u8 @deliver }":                                              true,
		"struct D { n u8«|; if n == 0 { restart }»; m u8 @deliver }":                                          true,
		"struct D { a sized<u8>(1) @deliver; m bytes(...) @deliver(as: «u8|i8») }":                            true,
		"struct P(k) { b bytes(k) }\nstruct D { a u8; b u8; m bytes(...) @deliver(as: P(«a|b»)) }":            true,
		"struct P(k) { b bytes(k) }\nstruct D { «a|n» u8; m bytes(...) @deliver(as: P(«a|n»), once: «a|n») }": false,
		"struct M { a u8«|; if more { b u8 }» }\nstruct D { n u8; m M @deliver(order: n) }":                   false,
	} {
		before, after := versions("protocol { transport D }\n" + text)
		old, err := schema.Parse("old.pks", before, schema.Options{})
		require.NoError(t, err)
		current, err := schema.Parse("new.pks", after, schema.Options{})
		require.NoError(t, err)
		report := compat.Compare(old.Schema, current.Schema)
		assert.Equal(t, breaks, report.Breaking > 0, "%s: %v", text, report.Changes)
	}
}

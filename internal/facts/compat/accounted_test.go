package compat_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/facts/compat"
	"github.com/pktool/pktool/schema/types"
)

// account says what Compare does with each field of a struct of schema/types.
type account struct {
	compared string // a difference in one of these is judged
	follows  string // worked out from what is compared
	harmless string // cannot change how a message is read
}

var accounts = map[string]account{
	"Schema":            {compared: "Protocol Declared Named Components", follows: "Types Fields", harmless: "Libraries"},
	"Protocol":          {compared: "Port Transport Prefix Declared Client Server", harmless: "MTU"},
	"DeclaredTransport": {compared: "Type Stream", follows: "Messages"},
	"Delivery":          {compared: "As Args Steps Wraps", follows: "Cut Rest"},
	"Declared":          {compared: "Name Type"},
	"Component":         {compared: "Name Number ByteSpan Type"},
	"Type": {
		compared: "Kind Order Width Signed Swapped Reversed Min Max Quantizer Step Offset Decimal " +
			"Encoding Algorithm Length Elem Args Members Open Fields Body Inline Omits Key " +
			"Declaration TypeArgs Native Parts ByName Charset Codes Layer Default",
		follows:  "Shape Nullable MinBits MaxBits Traits Slots Params Writes",
		harmless: "ID Name Merges Collection Transient", // the last three matter only to `pktool world`
	},
	"Length": {compared: "Kind Prefix Count Last"},
	"Member": {compared: "Name Value"},
	"Field": {
		compared: "Name Role Type Value From Let Clamp Local Given Write Typed Deliver Restart",
		follows:  "Slot Seq Omitted Shared Read Opened Written World",
		// for a message that fails, a live connection, and `pktool world`
		harmless: "ID Recover Echo Despawn Edit Collection Transient",
	},
	"Stmt": {compared: "Kind Field Expr Entry Arms", follows: "Seq Ready Rank Ahead"},
	"Arm":  {compared: "Values Body"},
	"Expr": {
		compared: "Op Class Fields X Y Args Int Float Text Owner Slot Last Table Items",
		follows:  "Types Cost Bytes FromInput Bitwise",
		harmless: "Source OrSelf", // only queries have OrSelf
	},
	"Table": {compared: "Scope Keys Copied FirstKeys", harmless: "ID Name Value"}, // an entry keeps the type of what was stored
}

// A field that the language gains must not pass as unchanged because Compare has never heard of it.
func TestEveryFieldOfASchemaIsAccountedFor(t *testing.T) {
	visited := map[reflect.Type]bool{reflect.TypeFor[types.Int](): true}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, of.Kind()) {
			of = of.Elem()
		}
		if of.Kind() != reflect.Struct || of.PkgPath() != reflect.TypeFor[types.Type]().PkgPath() || visited[of] {
			return
		}
		visited[of] = true
		var names []string
		for field := range of.Fields() {
			names = append(names, field.Name)
			visit(field.Type)
		}
		a := accounts[of.Name()]
		listed := strings.Fields(a.compared + " " + a.follows + " " + a.harmless)
		for _, name := range names {
			if !slices.Contains(listed, name) {
				t.Errorf("types.%s.%s is not accounted for: compare it, or say why not", of.Name(), name)
			}
		}
		require.Subset(t, names, listed, "types.%s has lost a field", of.Name())
	}
	visit(reflect.TypeFor[types.Schema]())
	require.Len(t, visited, len(accounts)+1)
}

func TestAnUnknownKindIsABreak(t *testing.T) {
	const unknown = 200
	for what, spoil := range map[string]func(*types.Type){
		"type":      func(m *types.Type) { m.Fields[0].Type.Kind = unknown },
		"statement": func(m *types.Type) { m.Body[0].Kind = unknown },
		"operation": func(m *types.Type) { m.Fields[1].Value.Op = unknown },
	} {
		old, current, report := verdict(t, "struct M { a u8; b u8 = a + 1 }")
		require.Zero(t, report.Breaking)
		spoil(old.Named["M"])
		spoil(current.Named["M"])
		require.Positive(t, compat.Compare(old.Schema, current.Schema).Breaking, what)
	}
}

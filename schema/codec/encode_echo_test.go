package codec_test

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The first byte tells a server's challenge from a client's request.
const echoSchema = `
	table Token [u8]bytes(u8) @connection
	struct M {
		challenge bool; slot u7
		if challenge {
			given bytes(u8); store Token[slot] = given
		} else {
			_size u8 = len(token)
			token bytes(_size) @echo(Token[slot])
			first u8 @echo(Token[slot][0] ^ 0xff)
			check first == token[0] ^ 0xff
			sum u8 = bytesum(token)
		}
	}`

// echoed decodes a request, and returns it with what its echoes give after some replacements.
func (r *rig) echoed(payload string, replace func(root codec.Node) map[codec.Node][]byte) (sent string, unknown []string) {
	r.t.Helper()
	require.Nil(r.t, r.decodeOnly(payload))
	replacements := replace(r.value.Root())
	echoes, err := r.encoder.Echoes(r.root, &r.value, replacements, r.ctx)
	require.Nil(r.t, err)
	for _, echo := range echoes {
		if echo.JSON == nil {
			unknown = append(unknown, echo.Field.Path())
		} else {
			replacements[echo.Field] = echo.JSON
		}
	}
	edited, err := r.encoder.Edit(r.root, &r.value, replacements, &r.ctx)
	require.Nil(r.t, err)
	return hex.EncodeToString(edited), unknown
}

func unchanged(codec.Node) map[codec.Node][]byte { return map[codec.Node][]byte{} }

func TestAnEchoFieldIsPlainInAFile(t *testing.T) {
	r := newRig(t, `table Token u8 @connection; struct M { token u8 @echo(Token) }`)
	r.both("07", `{"token":7}`)
	assert.False(t, r.root.Has(types.UsesTables))
}

func TestEchoesGiveWhatTheServerChose(t *testing.T) {
	r := newRig(t, echoSchema)
	r.ctx.Tables = &codec.Tables{}
	sent, unknown := r.echoed("020101fe01", unchanged)
	assert.Equal(t, "020101fe01", sent)
	assert.Equal(t, []string{"token", "first"}, unknown)

	require.Nil(t, r.decodeOnly("03026162")) // slot 1 gets "ab"
	require.Nil(t, r.decodeOnly("050110"))
	sent, unknown = r.echoed("020101fe01", unchanged)
	assert.Equal(t, "020261629ec3", sent, "the size and the sum follow")
	assert.Empty(t, unknown)

	sent, _ = r.echoed("020101fe01", func(root codec.Node) map[codec.Node][]byte {
		return map[codec.Node][]byte{root.Child("slot"): []byte("2")}
	})
	assert.Equal(t, "040110ef10", sent, "the expression sees the replaced slot")
}

func TestAReplacedFieldDoesNotEcho(t *testing.T) {
	r := newRig(t, `struct M { a u8 @echo(1); b u8 @echo(2) }`)
	sent, _ := r.echoed("0000", func(root codec.Node) map[codec.Node][]byte {
		return map[codec.Node][]byte{root.Child("a"): []byte("9")}
	})
	assert.Equal(t, "0902", sent)
}

func TestAnEchoTakesTheShapeOfItsField(t *testing.T) {
	r := newRig(t, `
		enum Team u8 { red, blue }
		struct M { team Team; name string(u8); number u8 @echo(team); raw bytes(2) @echo(slice(name, 0, 2)) }`)
	sent, _ := r.echoed("01026162000000", unchanged)
	assert.Equal(t, "01026162016162", sent)
}

func TestALetThatIsWrittenCanEcho(t *testing.T) {
	r := newRig(t, `_high u8 @write(ack >> 8); flag u8; _low u8 @write(ack & 255); let ack u16 = _high << 8 | _low @echo(0x1234)`)
	sent, _ := r.echoed("000700", unchanged)
	assert.Equal(t, "120734", sent)
}

func TestAGeneratorEchoesUnlessItIsToldNotTo(t *testing.T) {
	r := newRig(t, `table Token u8 @connection; struct M { given u8; store Token = given + 7; token u8 @echo(Token) }`)
	generate := func(form int64) string {
		choose := func(c codec.Choice) types.Int {
			if c.Kind == codec.ChooseForm {
				return types.Signed(form)
			}
			return c.Zero
		}
		require.Nil(t, r.schema.Codec.NewGenerator(codec.Limits{}).Generate(&r.value, r.root, choose, nil))
		return r.value.Root().String()
	}
	assert.Equal(t, `{"given":0,"token":7}`, generate(0))
	assert.Equal(t, `{"given":0,"token":0}`, generate(1))
}

func TestAWrongEchoIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		`a u8 @echo`:                             "@echo needs an argument",
		`a u8 @echo("text")`:                     "is text, not an integer",
		`a u8 @echo(b); b u8`:                    "b comes later",
		`a u8; let b = a @echo(1)`:               "only if a @write puts it on the wire",
		`_a u8 @echo(1)`:                         "an @echo field is a plain one in a file",
		`a u8 = 1 @echo(1)`:                      "an @echo field is a plain one in a file",
		`a u8; b u8 @echo(size(a))`:              "cannot use size(a)",
		`a delta<N> }; struct N { a u8 @echo(1)`: "has an @echo, which a delta cannot have",
	} {
		_, err := schema.Parse("test.pks", "struct M { "+body+" }", schema.Options{})
		assert.ErrorContains(t, err, want, body)
	}
}

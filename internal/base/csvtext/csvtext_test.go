package csvtext

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAppend(t *testing.T) {
	for text, want := range map[string]string{
		"":            "",
		"plain a-b":   "plain a-b",
		`a,"b"`:       `"a,""b"""`,
		"=1+1":        "'=1+1",
		"  @SUM(A1)":  "'  @SUM(A1)",
		"-2+3":        "'-2+3",
		"＝1":          "'＝1",
		"\t=1\r\n+2":  `\t=1\r\n+2`,
		"a;=cmd|x":    `"a;'=cmd|x"`,
		"\x1b[2J\xff": `\x1b[2J\xff`,
	} {
		assert.Equal(t, want, string(Append(nil, text)))
	}
}

func TestAppendJSONAgreesWithAppend(t *testing.T) {
	pieces := []string{"1", "null", ",", `"`, `"a b"`, "[", "]", `\`, "-", "=", ";", "é", "\x7f", "\u202e"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := []string{"[", "{"}[random.IntN(2)]
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		assert.Equal(t, string(Append([]byte("a,"), text)), string(AppendJSON([]byte("a,"), []byte(text))))
	}
}

package jsontext

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// bracketedByBytes is [bracketed] in the plain way.
func bracketedByBytes(text string) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return 0
}

func TestSkimmingByWordsAgreesWithBytes(t *testing.T) {
	pieces := []string{
		"{", "}", "[", "]", `"`, `"`, `\`, "|", `"a_key":`, "123456789", "!#", "~^\x7f", "é", "\xff", "\xa2", "\x02",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50000 {
		text := "{"
		for range random.IntN(40) {
			text += pieces[random.IntN(len(pieces))]
		}
		require.Equal(t, bracketedByBytes(text), bracketed([]byte(text)), "%q", text)
	}
}

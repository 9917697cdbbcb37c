package csvtext

import (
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

// Package textfile reads a text file so that an edited text can be written back in its encoding and with its line ends.
package textfile

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Style is how a text was saved.
type Style struct {
	mark     string // the byte order mark
	encoding encoding.Encoding
	lineEnd  string
}

// marked lists the encodings by their byte order marks. UTF-8 is not decoded, so the bytes of another encoding survive in it.
var marked = map[string]encoding.Encoding{
	"\xef\xbb\xbf": encoding.Nop,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

var lineEnd = regexp.MustCompile("\r\n?|\n")

// Decode returns a file's text, with \n at the end of each line. The style has the end of the first line.
func Decode(file []byte) (string, Style, error) {
	style := Style{encoding: encoding.Nop}
	for mark, encoding := range marked {
		if bytes.HasPrefix(file, []byte(mark)) {
			style.mark, style.encoding = mark, encoding
		}
	}
	text, err := style.encoding.NewDecoder().String(string(file[len(style.mark):]))
	style.lineEnd = cmp.Or(lineEnd.FindString(text), "\n")
	return lineEnd.ReplaceAllLiteralString(text, "\n"), style, err
}

// Encode is the reverse of [Decode].
func (s Style) Encode(text string) (string, error) {
	encoded, err := s.encoding.NewEncoder().String(strings.ReplaceAll(text, "\n", s.lineEnd))
	return s.mark + encoded, err
}

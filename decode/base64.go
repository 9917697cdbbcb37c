package decode

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// appendBase64 reads a line in the standard or the URL alphabet, with or without padding.
func appendBase64(dst, line []byte) ([]byte, error) {
	uncommented, _, _ := bytes.Cut(line, []byte("#"))
	text := bytes.TrimLeftFunc(uncommented, unicode.IsSpace)
	indent := utf8.RuneCount(uncommented[:len(uncommented)-len(text)])
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	dst, err := encoding.AppendDecode(dst, bytes.TrimRight(bytes.TrimSpace(text), "="))
	if offset, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return dst, fmt.Errorf("invalid base64 at column %d", indent+int(offset)+1)
	}
	return dst, err
}

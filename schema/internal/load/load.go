// Package load gathers what the checker is handed: the text of files, the built-in libraries and the natives.
package load

import (
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/lib"
	"github.com/pktool/pktool/schema/types"
)

// ReadFile returns a file's text, or enough of it to pass the limit.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, check.MaxSource+1))
	return EndLines(string(text)), err
}

// EndLines turns each lone CR into a newline. Offsets stay as they were.
func EndLines(text string) string {
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
}

// Config returns a configuration with the libraries and the natives filled in, and those natives: the libraries', then own.
func Config(own []codec.Native) (config check.Config, natives []codec.Native) {
	config = check.Config{Libraries: map[string]string{}, Natives: map[string]check.Native{}}
	for _, library := range lib.All() {
		config.Libraries[library.Name] = library.Source
		natives = append(natives, library.Natives...)
	}
	natives = append(natives, own...)
	for _, native := range natives {
		described := check.Native{MinBits: native.MinBits, MaxBits: native.MaxBits, Traits: native.Traits}
		if native.MaxBits == 0 {
			described.MaxBits = types.Unbounded
		}
		for _, part := range native.Parts {
			described.Parts = append(described.Parts, check.Part{Name: part.Name, Type: part.Type})
		}
		config.Natives[native.Name] = described
	}
	return config, natives
}

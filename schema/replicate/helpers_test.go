package replicate_test

import (
	"encoding/hex"
	"go/build"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func packet(text string, variants ...replicate.Variant) replicate.Packet {
	return replicate.Packet{Bytes: must(hex.DecodeString(strings.ReplaceAll(text, " ", ""))), Variants: variants}
}

func marshal[T any](c replicate.Codec[T], v T) string {
	return hex.EncodeToString(must(c.Marshal(replicate.Packet{}, &v)).Bytes)
}

func requireKind(t *testing.T, kind bitio.Kind, err error) {
	t.Helper()
	var failure *bitio.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, kind, failure.Kind, failure)
}

func TestAGameLinksOnlyTheStandardLibrary(t *testing.T) {
	for _, dir := range []string{".", "../bitio", "../../internal/base/plural"} {
		imports := must(build.ImportDir(dir, 0)).Imports
		require.NotEmpty(t, imports)
		for _, path := range imports {
			host, _, _ := strings.Cut(path, "/")
			if strings.Contains(host, ".") {
				require.Contains(t,
					[]string{"github.com/pktool/pktool/schema/bitio", "github.com/pktool/pktool/internal/base/plural"}, path)
			}
		}
	}
}

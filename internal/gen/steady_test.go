package gen_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/toolchain"
	"github.com/pktool/pktool/schema"
)

func TestCSharpAllocatesNothingInTheSteadyState(t *testing.T) {
	s, err := schema.Load("gengo/internal/sample/sample.pks", schema.Options{})
	require.NoError(t, err)
	for _, c := range []toolchain.Compiler{toolchain.Mono, toolchain.Dotnet} {
		t.Run(c.Program, func(t *testing.T) {
			c.Require(t)
			generated, err := c.Language.Generate(s, gen.Options{Package: "Sample"})
			require.NoError(t, err)
			command, err := c.Build(t.Context(), t.TempDir(), save(t, "sample.cs", string(generated)), "testdata/steady.cs")
			require.NoError(t, err)
			output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
			require.NoError(t, err, "%s", output)
			require.Equal(t, "0 bytes for 1999 updates, Tree and 1999", string(output))
		})
	}
}

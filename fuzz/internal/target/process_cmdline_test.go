package target

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMissingProgramIsToldFromOneThatExitsWith1(t *testing.T) {
	exists := func(program string) bool { return program == "reader" || program == `C:\My Game\reader.exe` }
	for line, misses := range map[string]bool{
		`absent`:                         true,
		` @absent.exe "C:\case.bin"`:     true,
		`"C:\My Game\absent.exe" -v`:     true,
		`./reader`:                       true,
		`reader`:                         false,
		`reader<case.bin`:                false,
		`reader/v`:                       false,
		`"C:\My Game\reader.exe" absent`: false,
		`SET FAULT=1 && reader`:          false,
		`%GAME%\reader`:                  false,
		`<case.bin reader`:               false,
	} {
		require.Equal(t, misses, cmdMisses(line, exists), line)
	}
}

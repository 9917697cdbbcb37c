package target

import (
	"regexp"
	"slices"
	"strings"
)

var (
	cmdFirstWord = regexp.MustCompile(`^[\s@(]*(?:"([^"]*)"|([^\s"&|<>()]*))`)
	cmdBuiltins  = strings.Fields(`assoc break call cd chdir cls color copy date del dir echo endlocal erase exit
		for ftype goto if md mkdir mklink move path pause popd prompt pushd rd rem ren rename rmdir
		set setlocal shift start time title type ver verify vol`)
)

// cmdMisses reports whether a line for cmd.exe starts with a program that cmd.exe cannot find.
func cmdMisses(line string, exists func(program string) bool) bool {
	match := cmdFirstWord.FindStringSubmatch(line)
	quoted, bare := match[1], match[2]
	bare, _, _ = strings.Cut(bare, "/") // which starts a switch, so that ./reader names "."
	program := quoted + bare
	if program == "" || strings.ContainsAny(program, "%^") || slices.Contains(cmdBuiltins, strings.ToLower(bare)) {
		return false
	}
	return !exists(program)
}

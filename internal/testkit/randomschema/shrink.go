package randomschema

import (
	"slices"
	"strings"
)

// Shrink leaves out of a schema as many lines as it can while fails holds, so that a test can report a short one.
// Fails must be false of a schema that does not load.
func Shrink(source string, fails func(source string) bool) string {
	lines := strings.Split(source, "\n")
	for before := 0; before != len(lines); {
		before = len(lines)
		for _, count := range []int{32, 16, 12, 8, 7, 6, 5, 4, 3, 2, 1} {
			for end := len(lines); end >= count; end-- {
				shorter := slices.Concat(lines[:end-count], lines[end:])
				if fails(strings.Join(shorter, "\n")) {
					lines, end = shorter, end-count+1
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

// Package spelling suggests the name that was probably meant.
package spelling

import "strings"

// Suggest returns " (did you mean X?)" for the known name nearest to name, or "" if none is near.
func Suggest(name string, known []string) string {
	const longest = 64
	farthest := min(len(name)/3+1, 3)
	best, bestDistance := "", farthest+1
	if len(name) > longest {
		return ""
	}
	for _, candidate := range known {
		if candidate == name || len(candidate) > longest {
			continue
		}
		d := distance(strings.ToLower(name), strings.ToLower(candidate))
		if strings.HasSuffix(candidate, "."+name) {
			d = 0
		}
		if d < bestDistance && d < len(name) {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return " (did you mean " + best + "?)"
}

// distance counts the insertions, deletions, replacements and swaps that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(old[j], old[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = min(row[j+1], old[j])
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

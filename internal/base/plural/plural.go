// Package plural formats messages so that a count of one agrees with its noun. It imports only the standard library.
package plural

import (
	"fmt"
	"slices"
	"strings"
)

// Sprintf is [fmt.Sprintf], but for a count of 1 "%d bytes are" gives "1 byte is". The format has no argument indexes.
func Sprintf(format string, args ...any) string {
	if !slices.ContainsFunc(args, isOne) {
		return fmt.Sprintf(format, args...)
	}
	phrases, rest := strings.Split(format, "%"), args
	for i := 1; i < len(phrases) && len(rest) > 0; i++ {
		if phrases[i] == "" { // a percent sign
			i++
			continue
		}
		if isOne(rest[0]) {
			phrases[i] = singular(phrases[i])
		}
		rest = rest[1:]
	}
	return fmt.Sprintf(strings.Join(phrases, "%"), args...)
}

func isOne(arg any) bool {
	return arg == 1 || arg == int64(1) || arg == uint64(1) || arg == uint32(1) || arg == uint16(1)
}

var (
	nouns = []string{"bits", "bytes", "items", "fragments"}
	verbs = map[string]string{"are": "is", "were": "was", "have": "has", "do": "does", "take": "takes", "end": "ends"}
)

// singular rewrites the noun that follows a formatting verb, and the verb that agrees with that noun.
func singular(phrase string) string {
	words := strings.Split(phrase, " ")
	if len(words) < 2 || !slices.Contains(nouns, strings.TrimRight(words[1], ",:;")) {
		return phrase
	}
	last := strings.LastIndexByte(words[1], 's')
	endsClause := last < len(words[1])-1
	words[1] = words[1][:last] + words[1][last+1:]
	at := 2
	if at < len(words) && words[at] == "that" {
		at++
	} else if at+1 < len(words) && words[at] == "of" && words[at+1] == "the" {
		at += 3
	}
	if at < len(words) && !endsClause && verbs[words[at]] != "" {
		words[at] = verbs[words[at]]
	}
	return strings.Join(words, " ")
}

package live

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/bitio"
)

const (
	listedDifferences = 20
	countedFields     = 1000
	listedFields      = 8
	shownValue        = 60 // characters

	// bytesMark starts the hex of a message that has no value.
	bytesMark = '#'
)

// Comparison is what --expect found.
type Comparison struct {
	Compared  int // replies that had a recorded one
	Different int
	Missing   int // recorded replies that did not come
	Extra     int // replies after the last recorded one
	// Lines name the first differences, one each, safe to show on a terminal.
	Lines []string

	fields map[string]int // how many values differ at each path, without its indexes
}

func (c *Comparison) list(format string, args ...any) {
	if len(c.Lines) < listedDifferences {
		c.Lines = append(c.Lines, terminal.Escape(fmt.Sprintf(format, args...)))
	}
}

func (c *Comparison) miss(place string, count int, client netip.AddrPort) {
	c.Missing += count
	text := "no reply came"
	if count > 1 {
		text += ", nor for " + terminal.Plural(count-1, "later message")
		if client.IsValid() {
			text += " of " + client.String()
		}
	}
	c.list("%s%s", place, text)
}

var indexes = regexp.MustCompile(`\[\d+\]`)

// differ notes a reply that is not the recorded one. The failure is that of decoding it.
func (c *Comparison) differ(place string, want, got []byte, failure *bitio.Error) {
	c.Different++
	switch {
	case want[0] == bytesMark && got[0] == bytesMark:
		at := 1
		for at+2 <= min(len(want), len(got)) && bytes.Equal(want[at:at+2], got[at:at+2]) {
			at += 2
		}
		c.list("%sfrom byte %d: recorded %s, got %s", place, at/2, show(want[at:]), show(got[at:]))
	case got[0] == bytesMark:
		c.list("%sthe reply does not decode: %v", place, failure)
	case want[0] == bytesMark:
		c.list("%sthe recorded reply does not decode, but got %s", place, show(got))
	default:
		diff("", want, got, func(path, wanted, found string) {
			c.list("%s%s: recorded %s, got %s", place, cmp.Or(path, "the message"), wanted, found)
			path = indexes.ReplaceAllString(path, "[]")
			if path != "" && (len(c.fields) < countedFields || c.fields[path] > 0) {
				c.fields[path]++
			}
		})
	}
}

// Fields names the paths that differ most often, with their counts. It is "" if there are none.
func (c *Comparison) Fields() string {
	mostFirst := func(a, b string) int { return cmp.Or(c.fields[b]-c.fields[a], cmp.Compare(a, b)) }
	paths := slices.SortedFunc(maps.Keys(c.fields), mostFirst)
	var items []string
	for _, path := range paths[:min(len(paths), listedFields)] {
		items = append(items, fmt.Sprintf("%s (%s)", terminal.Escape(path), terminal.Count(c.fields[path])))
	}
	more := len(paths) - len(items)
	if more > 0 {
		items = append(items, terminal.Count(more)+" more")
	}
	return terminal.List(items, "and")
}

func show(text []byte) string {
	switch {
	case len(text) == 0:
		return "nothing"
	case len(text) > shownValue:
		return strings.ToValidUTF8(string(text[:shownValue]), "") + "…"
	}
	return string(text)
}

// diff reports the innermost values in which two JSON texts differ. An absent value is empty.
func diff(path string, want, got []byte, report func(path, want, got string)) {
	if bytes.Equal(want, got) {
		return
	}
	wantKeys, wantValues, ok := split(want)
	gotKeys, gotValues, alike := split(got)
	if !ok || !alike || want[0] != got[0] {
		report(path, show(want), show(got))
		return
	}
	if want[0] == '[' {
		if len(wantValues) != len(gotValues) {
			report(path, terminal.Plural(len(wantValues), "item"), terminal.Plural(len(gotValues), "item"))
		}
		for i := range min(len(wantValues), len(gotValues)) {
			diff(fmt.Sprintf("%s[%d]", path, i), wantValues[i], gotValues[i], report)
		}
		return
	}
	inside := func(key string) string { return strings.TrimPrefix(path+"."+key, ".") }
	for i, key := range wantKeys {
		var found []byte
		j := slices.Index(gotKeys, key)
		if j >= 0 {
			found = gotValues[j]
		}
		diff(inside(key), wantValues[i], found, report)
	}
	for j, key := range gotKeys {
		if !slices.Contains(wantKeys, key) {
			diff(inside(key), nil, gotValues[j], report)
		}
	}
}

// split returns the members of an object, or the items of a list. It fails for anything else, and past the scanner's depth.
func split(text []byte) (keys []string, values [][]byte, ok bool) {
	var s jsontext.Scanner
	s.Reset(text)
	object := s.Consume('{')
	if !object && !s.Consume('[') {
		return nil, nil, false
	}
	for more := s.Peek() != '}' && s.Peek() != ']'; more; more = s.Consume(',') {
		if object {
			keys = append(keys, string(s.String()))
			s.Expect(':')
		}
		values = append(values, s.Value())
	}
	return keys, values, s.Err() == nil
}

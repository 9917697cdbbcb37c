// Package dictionary reads the dictionaries of AFL and libFuzzer.
package dictionary

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/terminal"
)

// mostBytes bounds a dictionary's file, or the files of its folder together.
const mostBytes = 4 << 20

var (
	levelled = regexp.MustCompile(`^(.+)@(\d{1,9})$`)
	label    = regexp.MustCompile(`^[^"@=\s]*(?:@(\d{1,9}))?[\s=]*`)
)

// Load returns the words of a file, or of a folder that has a file for each. FILE@N leaves out the entries above level N.
func Load(path string) ([][]byte, error) {
	level := math.MaxInt
	info, err := os.Stat(path)
	match := levelled.FindStringSubmatch(path)
	if err != nil && match != nil {
		path = match[1]
		level, _ = strconv.Atoi(match[2]) // it is a few digits
		info, err = os.Stat(path)
	}
	if err != nil {
		return nil, err
	}
	var words [][]byte
	if info.IsDir() {
		words, err = loadFolder(path)
	} else {
		words, err = loadFile(path, level)
	}
	if err == nil && len(words) == 0 {
		return nil, fmt.Errorf("%s has no words", path)
	}
	return words, err
}

func loadFolder(path string) (words [][]byte, err error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	room := mostBytes
	for _, entry := range entries {
		word, err := read(filepath.Join(path, entry.Name()), room)
		if err != nil {
			return nil, err
		}
		words = append(words, word)
		room -= len(word)
	}
	return words, nil
}

func read(path string, room int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(room)+1))
	if len(data) > room {
		return nil, fmt.Errorf("%s: a dictionary may have at most %s", path, terminal.Bytes(mostBytes))
	}
	return data, err
}

func loadFile(path string, level int) (words [][]byte, err error) {
	data, err := read(path, mostBytes)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, fmt.Errorf("%s is in UTF-16: save it as UTF-8", path)
	}
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		number++
		line = strings.TrimRight(line, " \t\r\n")
		rest := strings.TrimLeft(line, " \t")
		if rest == "" || rest[0] == '#' {
			continue
		}
		e := entry{rest: rest}
		if err := e.parse(); err != nil {
			return nil, fmt.Errorf("%s:%d:%d: %w", path, number, len(line)-len(e.rest)+1, err)
		}
		if e.level <= level {
			words = append(words, e.word)
		}
	}
	return words, nil
}

// entry is a line: name@level="word", of which only the word is needed.
type entry struct {
	level int
	word  []byte
	rest  string // what is still to be read; after an error it starts at the mistake
}

func (e *entry) parse() error {
	match := label.FindStringSubmatch(e.rest)
	e.level, _ = strconv.Atoi(match[1]) // 0 if there is none
	after := e.rest[len(match[0]):]
	if after != "" {
		e.rest = after
	}
	end := strings.LastIndexByte(after, '"')
	switch {
	case strings.HasPrefix(after, "@"):
		return errors.New(`expected a level after @, as in name@1="word"`)
	case !strings.HasPrefix(after, `"`):
		return errors.New(`expected a word in double quotes, as in name="word"`)
	case end == 0:
		return errors.New("the word has no closing quote")
	case end < len(after)-1:
		e.rest = strings.TrimLeft(after[end+1:], " \t")
		return errors.New("nothing may follow the closing quote; a comment needs a line of its own")
	}
	e.rest = after[1:]
	return e.unescape()
}

// shorthands are the escapes of one letter. AFL++ documents only the first two, but ships a dictionary with the others.
var shorthands = map[byte]byte{'\\': '\\', '"': '"', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape reads up to the quote that ends the line. As in both fuzzers, one before that need not be escaped.
func (e *entry) unescape() error {
	for len(e.rest) > 1 {
		next, size := e.rest[0], 1
		switch {
		case next != '\\':
		case len(e.rest) == 2:
			return errors.New(`the closing quote is escaped; a backslash is written \\`)
		case shorthands[e.rest[1]] != 0:
			next, size = shorthands[e.rest[1]], 2
		case e.rest[1] == 'x':
			decoded, err := hex.DecodeString(e.rest[2:min(4, len(e.rest))])
			if err != nil {
				return errors.New(`expected two hex digits after \x`)
			}
			next, size = decoded[0], 4
		default:
			return errors.New(`unknown escape: there are only \\, \", \n, \r, \t and \xNN`)
		}
		e.word = append(e.word, next)
		e.rest = e.rest[size:]
	}
	return nil
}

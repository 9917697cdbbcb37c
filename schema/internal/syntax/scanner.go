package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	newline
	word
	number
	quoted // a string or a character, with its quotes
	hexString
	symbol
	comment // scan passes over these
)

type token struct {
	Span
	kind tokenKind
	text string
}

// longSymbols lists the symbols of several characters, each before its own prefixes.
var longSymbols = []string{"...", "..", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "&^", "??"}

// scan returns the first token at or after offset.
func scan(text string, offset int) token {
	start := skipSpace(text, offset)
	rest := text[start:]
	first, size := utf8.DecodeRuneInString(rest)
	kind := symbol
	switch {
	case rest == "":
		kind = endOfFile
	case first == '\n':
		kind = newline
	case strings.HasPrefix(rest, `hex"`):
		kind, size = hexString, len("hex")+quotedLength(rest[len("hex"):])
	case first == '"' || first == '\'' || first == '`':
		kind, size = quoted, quotedLength(rest)
	case isDigit(rest, 0) || first == '.' && isDigit(rest, 1):
		kind, size = number, numberLength(rest)
	case first == '$' || first == '_' || unicode.IsLetter(first):
		afterWord := strings.TrimLeftFunc(rest[size:], isWordPart)
		kind, size = word, len(rest)-len(afterWord)
	default:
		for _, long := range longSymbols {
			if strings.HasPrefix(rest, long) {
				size = len(long)
				break
			}
		}
	}
	return token{Span{start, start + size}, kind, rest[:size]}
}

// skipSpace passes over comments, and over white space other than a newline.
func skipSpace(text string, offset int) int {
	rest := text[offset:]
	for {
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
		if !strings.HasPrefix(rest, "//") {
			return len(text) - len(rest)
		}
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' })
	}
}

func isWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(text string, i int) bool { return i < len(text) && '0' <= text[i] && text[i] <= '9' }

// numberLength takes everything that could belong to a number; the checker validates it.
func numberLength(text string) int {
	exponents := "eE"
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		exponents = "pP"
	}
	for i := 1; i < len(text); i++ {
		c := text[i]
		switch {
		case c < utf8.RuneSelf && isWordPart(rune(c)):
		case c == '.' && !strings.HasPrefix(text[i:], ".."):
		case (c == '+' || c == '-') && strings.IndexByte(exponents, text[i-1]) >= 0:
		default:
			return i
		}
	}
	return len(text)
}

// quotedLength runs to the closing quote or, if there is none, to the end of the line.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return i + 1
		case '\n':
			return i
		case '\\':
			if text[0] != '`' {
				i++
			}
		}
	}
	return len(text)
}

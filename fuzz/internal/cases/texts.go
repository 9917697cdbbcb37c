package cases

import (
	"bytes"
	"encoding/binary"
)

var (
	letters = []byte("the quick brown fox JUMPS over 0123456789 lazy dogs_and-cats.")
	noise   = func() (noise []byte) {
		for d := prng(0); len(noise) < 1024; {
			noise = binary.LittleEndian.AppendUint64(noise, d.next())
		}
		return noise
	}()
	validTexts = texts("é", "\u20ac", "\U0001F600", "añ\u20ac\U0001F600", `"\`, "\n")
)

// The texts that readers stumble on. Each ends its field, so a sequence that is cut short runs off the end.
var (
	plainText  = []byte("a")
	worstTexts = texts("\xff", "a\xf0", "\x00", "%s%n", "\U0001F600")
	oddTexts   = texts(
		"a\xc3", "a\xe2\x82", "\x80", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "é", "\u20ac", "\ufeff", "a\x00",
		"../", "/", `\`, `"`, "'", "<", "{0", "%", " ", "\n", "\x1b", "9", "-", ".", ",", ":", "=",
	)
	loneSurrogates = texts("\xd8\xd8", "\xdc\xdc") // in either byte order
)

func texts(list ...string) (all [][]byte) {
	for _, text := range list {
		all = append(all, []byte(text))
	}
	return all
}

// randomNoise returns at least half of noise, from a random offset.
func randomNoise(rng *prng) []byte { return noise[rng.intn(len(noise)/2):] }

// punctuation is the characters after which a parser may expect more. The likeliest come first.
const punctuation = "%\\\"'{<&$^[(#@:/.,;=|*?!+-_~`>}]) \t\r\n"

// endingIn returns a pattern that fills a text with letters, and ends it with a character.
func endingIn(last byte) []byte { return append(bytes.Repeat(plainText, 1023), last) }

// Package quietstart keeps Bubble Tea from questioning the terminal while the program initializes.
//
// Bubble Tea v1 asks for the background colour in its init, which stalls every command for five seconds
// on a terminal that does not answer. It does not ask a dumb one. Go initializes the first package by import
// path whose imports are ready: this one needs only os, and so comes before Bubble Tea, which also needs os/signal.
// It must import nothing else.
package quietstart

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { os.Setenv("TERM", "dumb") }

// Restore gives TERM back its value. Call it from the init of a package that imports Bubble Tea.
func Restore() {
	if wasSet {
		os.Setenv("TERM", term)
	} else {
		os.Unsetenv("TERM")
	}
}

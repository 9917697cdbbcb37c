//go:build !windows

package terminal

import "os"

// enableEscapes has nothing to do: a terminal obeys them already.
func enableEscapes(*os.File) bool { return true }

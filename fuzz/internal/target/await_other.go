//go:build !linux

package target

import "os"

func await(*os.File) {}

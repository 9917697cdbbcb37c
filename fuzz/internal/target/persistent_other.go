//go:build !linux

package target

import "os"

func spinUntilReadable(*os.File) {}

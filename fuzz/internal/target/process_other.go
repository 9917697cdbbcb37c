//go:build !linux && !windows

package target

import "syscall"

// dieWithParent needs Linux.
func dieWithParent(*syscall.SysProcAttr) {}

package target

import "syscall"

// dieWithParent covers the one ending that pktool cannot clean up after: its own SIGKILL.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

package child

import "syscall"

// diesWithParent covers a test binary that is killed, or times out, before its clean-up.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

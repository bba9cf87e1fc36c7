package localpg

import (
	"os"
	"syscall"
)

// childDiesWithParent says that the kernel stops the server when its owner dies, as stopWithParent asks.
const childDiesWithParent = true

func stopWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = fastShutdown }

// pathForChild names dir by the descriptor that the child inherits. That reaches a cluster under /root
// without moving the data elsewhere or opening up the folders above it.
func pathForChild(a account, dir *os.File) string {
	if a.isSelf() {
		return dir.Name()
	}
	return "/proc/self/fd/3"
}

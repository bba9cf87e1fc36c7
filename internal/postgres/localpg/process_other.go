//go:build unix && !linux

package localpg

import (
	"os"
	"syscall"
)

// childDiesWithParent is false here: without a parent-death signal a killed owner's server runs on, until the next Start
// stops it.
const childDiesWithParent = false

func stopWithParent(*syscall.SysProcAttr) {}

func pathForChild(_ account, dir *os.File) string { return dir.Name() }

//go:build !unix

package pgtest

import (
	"fmt"
	"runtime"
)

func findOrStartSharedServer() (string, error) {
	return "", fmt.Errorf("a local PostgreSQL cannot be started on %s", runtime.GOOS)
}

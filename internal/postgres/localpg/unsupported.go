//go:build !unix

package localpg

import (
	"context"
	"fmt"
	"runtime"
)

// Start always fails here: the server depends on unix sockets, signals and inherited file locks.
func Start(context.Context, Options) (*Server, error) {
	return nil, fmt.Errorf("a local PostgreSQL cannot be started on %s: install PostgreSQL and set DATABASE_URL", runtime.GOOS)
}

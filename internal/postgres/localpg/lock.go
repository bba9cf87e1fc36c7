//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// tryLock takes an exclusive lock on a file or directory, or reports that someone else holds it. The
// lock lasts until every process that has this descriptor, inherited copies included, has closed it.
//
// Two locks are taken. The lock file is held by the owner alone, so it is free the moment the owner
// dies. The cluster directory's lock is inherited by PostgreSQL, so it is free only when the last of
// the server's processes has gone.
func tryLock(f *os.File) (bool, error) {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	switch {
	case err == nil:
		return true, nil
	case errors.Is(err, syscall.EWOULDBLOCK), errors.Is(err, syscall.EINTR):
		return false, nil
	default:
		return false, fmt.Errorf("lock %s: %w; keep the data directory on a local disk", f.Name(), err)
	}
}

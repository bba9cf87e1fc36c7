//go:build unix

package localpg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"
)

// initialize builds the cluster beside its final place and renames it in, so that a cluster which
// exists is whole.
func (c *cluster) initialize(ctx context.Context, o Options, bin binaries) error {
	err := c.runInitdb(ctx, o, bin, unicodeLocale())
	// initdb has no exit code for this. childEnv keeps its messages in English.
	if err != nil && strings.Contains(err.Error(), "invalid locale") {
		o.notifyf("The locale %s is not installed, so searches will ignore case only in ASCII letters.", unicodeLocale())
		err = c.runInitdb(ctx, o, bin, "C")
	}
	if err != nil {
		return err
	}
	// Unlike os.Rename, this replaces an empty directory.
	if err := syscall.Rename(c.stagingPath(), c.dataPath()); err != nil {
		return fmt.Errorf("move the new cluster to %s: %w", c.dataPath(), err)
	}
	root, err := os.Open(c.root)
	if err != nil {
		return err
	}
	return errors.Join(root.Sync(), root.Close())
}

// unicodeLocale returns a locale that the system nearly always has, and in which ILIKE folds all letters.
func unicodeLocale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}

// runInitdb creates a cluster in the staging directory.
func (c *cluster) runInitdb(ctx context.Context, o Options, bin binaries, locale string) error {
	staging, err := c.newStaging(ctx, o)
	if err != nil {
		return err
	}
	defer staging.Close()

	args := []string{"--username", superuser, "--auth-local", "trust", "--auth-host", "reject", "--encoding", "UTF8", "--locale", locale}
	if o.Settings["fsync"] == "off" {
		args = append(args, "--no-sync")
	}
	var output bytes.Buffer
	initdb, err := spawn(c.account, bin.initdb(), staging, &output, args...)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		initdb.kill()
		return fmt.Errorf("initdb was interrupted: %w", ctx.Err())
	case <-initdb.exited:
	}
	if initdb.err != nil {
		return fmt.Errorf("initdb failed (%w); correct what it reports, or set DATABASE_URL:\n%s", initdb.err, lastLines(output.String()))
	}
	return nil
}

// newStaging returns an empty, locked directory for initdb.
func (c *cluster) newStaging(ctx context.Context, o Options) (*os.File, error) {
	if err := c.discardStaging(ctx, o); err != nil {
		return nil, err
	}
	if err := os.Mkdir(c.stagingPath(), 0o700); err != nil {
		return nil, err
	}
	if err := c.account.takeOwnership(c.stagingPath()); err != nil {
		return nil, err
	}
	return c.lockStaging(ctx, o)
}

// discardStaging removes what an interrupted initdb left, which never held anyone's data.
func (c *cluster) discardStaging(ctx context.Context, o Options) error {
	staging, err := c.lockStaging(ctx, o)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(c.stagingPath()), staging.Close())
}

// lockStaging waits until no initdb has the staging directory, and returns it locked.
func (c *cluster) lockStaging(ctx context.Context, o Options) (*os.File, error) {
	staging, err := os.Open(c.stagingPath())
	if err != nil {
		return nil, err
	}
	err = waitFor(ctx, o, "an earlier initdb in "+c.stagingPath()+" to end", func() (bool, error) { return tryLock(staging) })
	if err != nil {
		return nil, errors.Join(err, staging.Close())
	}
	return staging, nil
}

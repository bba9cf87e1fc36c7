//go:build unix

package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// startTimeout leaves room for a download or a long crash recovery.
	startTimeout = 10 * time.Minute
	pollInterval = 10 * time.Millisecond
	// notifyAfter is how long Start waits on another process before it tells the user.
	notifyAfter = 5 * time.Second
)

// Start creates the cluster under o.DataDir if there is none, starts it and creates the database
// "rundesk" if it is missing. If another process already runs the directory, Start attaches to its
// server. ctx bounds only the start: the server runs until Stop is called or this process ends.
func Start(ctx context.Context, o Options) (*Server, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	server, err := ownOrAttach(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("local PostgreSQL: %w", err)
	}
	return server, nil
}

// ownOrAttach waits until it gets the directory's lock and can start the server, or until another owner's server answers.
func ownOrAttach(ctx context.Context, o Options) (*Server, error) {
	c, err := openCluster(o.DataDir)
	if err != nil {
		return nil, err
	}
	ownerLock, err := os.OpenFile(c.lockPath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w; run as the user who owns %s, or choose another data directory with RUNDESK_DATA_DIR", err, c.root)
	}

	var locked bool
	err = waitFor(ctx, o, "the other process that uses "+c.root, func() (done bool, err error) {
		locked, err = tryLock(ownerLock)
		if locked || err != nil {
			return locked, err
		}
		return c.socket.ownerIsAlive() && c.socket.ping(ctx, databaseName) == nil, nil
	})
	if err != nil {
		return nil, errors.Join(err, ownerLock.Close())
	}
	if !locked {
		return &Server{url: c.socket.url(databaseName)}, ownerLock.Close()
	}

	owned := &ownedServer{cluster: c, ownerLock: ownerLock}
	if err := owned.start(ctx, o); err != nil {
		return nil, errors.Join(err, owned.shutDown())
	}
	return &Server{url: c.socket.url(databaseName), owner: owned}, nil
}

// waitFor polls until check is done or fails, and tells the user once if that takes long.
func waitFor(ctx context.Context, o Options, what string, check func() (done bool, err error)) error {
	slow := time.After(notifyAfter)
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("stopped waiting for %s: %w", what, ctx.Err())
		case <-slow:
			o.notifyf("Waiting for %s.", what)
		case <-time.After(pollInterval):
		}
	}
}

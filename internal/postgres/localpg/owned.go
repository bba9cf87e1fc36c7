//go:build unix

package localpg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
)

// ownedServer is a server that this process runs, with all that it holds for it. The fields are set
// as start gets to them, so that stop can also undo a start that failed.
type ownedServer struct {
	cluster   *cluster
	ownerLock *os.File

	binaries      binaries
	madeSocketDir bool
	postgres      *process
	announcer     net.Listener

	stopOnce sync.Once
}

// start finds binaries, creates the cluster and the database if they are missing, runs the server, and lets other
// processes attach.
func (s *ownedServer) start(ctx context.Context, o Options) error {
	c := s.cluster
	major, err := c.majorVersion()
	if err != nil {
		return err
	}
	s.binaries, err = systemSources().find(ctx, o, major)
	if err != nil {
		if major != "" {
			return fmt.Errorf("the data in %s needs PostgreSQL %s and was left as it is: %w", c.dataPath(), major, err)
		}
		return err
	}
	if major == "" {
		if err := c.initialize(ctx, o, s.binaries); err != nil {
			return err
		}
	}
	if err := s.launch(ctx, o); err != nil {
		return err
	}
	if err := c.socket.ensureDatabase(ctx); err != nil {
		return fmt.Errorf("create the database %s: %w", databaseName, err)
	}
	s.announcer, err = c.socket.announceOwner()
	if err != nil {
		return err
	}
	go func() {
		// A server that dies by itself frees the directory for the next Start.
		<-s.postgres.exited
		if err := s.shutDown(); err != nil {
			o.notifyf("Cleaning up after the local PostgreSQL failed: %v", err)
		}
	}()
	return nil
}

// launch starts postgres and waits until it accepts connections.
func (s *ownedServer) launch(ctx context.Context, o Options) error {
	c := s.cluster
	data, err := c.lockData(ctx, o)
	if err != nil {
		return err
	}
	defer data.Close()

	if err := errors.Join(c.removeStalePIDFile(), c.account.takeOwnership(c.dataPath())); err != nil {
		return err
	}
	if err := c.socket.create(); err != nil {
		return err
	}
	s.madeSocketDir = true

	log, err := openLog(c.logPath())
	if err != nil {
		return err
	}
	defer log.file.Close()

	s.postgres, err = spawn(c.account, s.binaries.postgres(), data, log.file, serverArgs(c.socket, o.Settings)...)
	if err != nil {
		return err
	}
	return waitFor(ctx, o, "PostgreSQL to start (its log is "+c.logPath()+")", func() (bool, error) {
		if s.postgres.hasExited() {
			return false, fmt.Errorf("the server exited as it started; correct what it reports in %s, or set DATABASE_URL:\n%s", c.logPath(), log.tail())
		}
		err := c.socket.ping(ctx, maintenanceDatabase)
		if isPermanentError(err) {
			return false, err
		}
		return err == nil, nil
	})
}

// serverArgs returns the command line of postgres: the default settings, with overrides, and the socket.
func serverArgs(socket socketDir, overrides map[string]string) []string {
	// The default search path would begin with the schema rundesk, which is named like the role.
	settings := map[string]string{"max_connections": "200", "timezone": "UTC", "search_path": "public"}
	maps.Copy(settings, overrides)

	var args []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		args = append(args, "-c", name+"="+settings[name])
	}
	// These come last so that no setting can move the socket or open the server to the network.
	return append(args, "-h", "", "-k", socket.path, "-p", port)
}

func (s *ownedServer) shutDown() error { return s.stop(fastShutdown) }
func (s *ownedServer) crash() error    { return s.stop(immediateShutdown) }

// stop ends the server in a shutdown mode, and frees all that start has taken. Only the first call does anything.
func (s *ownedServer) stop(mode syscall.Signal) error {
	var errs []error
	s.stopOnce.Do(func() {
		// Nobody may attach from here on, and nobody may take over until the end.
		if s.announcer != nil {
			errs = append(errs, s.announcer.Close())
		}
		if s.postgres != nil {
			errs = append(errs, s.endPostgres(mode))
		}
		if s.madeSocketDir {
			errs = append(errs, os.RemoveAll(s.cluster.socket.path))
		}
		errs = append(errs, s.binaries.release(), s.ownerLock.Close())
	})
	return errors.Join(errs...)
}

// endPostgres signals the server and waits for it to exit. If it does not, it is ended by force, which is an error.
func (s *ownedServer) endPostgres(mode syscall.Signal) error {
	if s.postgres.signalAndWait(mode) {
		return nil
	}
	if !s.postgres.signalAndWait(immediateShutdown) {
		s.postgres.kill()
	}
	return fmt.Errorf("the local PostgreSQL did not shut down within %s and was ended by force; it will recover at the next start (see %s)", stopTimeout, s.cluster.logPath())
}

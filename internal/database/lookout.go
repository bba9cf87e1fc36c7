package database

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// ErrGaveWay says that a transaction was stopped over a lock. Nothing was wrong with its work, which can be tried again.
var ErrGaveWay = errors.New("the transaction gave way to others")

const (
	lookEvery = 50 * time.Millisecond
	// LongWait is how long a transaction may wait for locks, in all, while it keeps others waiting.
	LongWait = 200 * time.Millisecond
)

// Strain is how a transaction stands at one look.
type Strain struct {
	// Age is how long it has been open, and Waited how much of that it has spent waiting for locks.
	Age, Waited time.Duration
	// Waiting is set if it does so now.
	Waiting bool
	// PoolFull is set if its pool has no connection left.
	PoolFull bool
	// InTheWay asks the server whether another transaction waits for one of its locks.
	InTheWay func() bool
}

// lookout watches a transaction from another connection. lock_timeout would not serve:
// it counts each lock apart, and a trigger's EXCEPTION WHEN OTHERS swallows it.
type lookout struct {
	// waited is set when the transaction is seen waiting, and cleared as each call begins.
	waited, gaveWay atomic.Bool
	stop            func()
}

// Watch stops the transaction as soon as giveWay says so. Explain then returns ErrGaveWay.
// It does so too if waiting for a lock runs a statement into its statement_timeout.
func (t *Tx) Watch(giveWay func(Strain) bool) {
	// Not t's context: pgx closes a connection whose statement is cut short, and this one is Control's.
	ctx, cancel := context.WithCancel(context.Background())
	stopping, stop := context.WithCancel(t.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		t.look(ctx, stopping, giveWay)
	}()
	t.lookout.stop = func() {
		stop()
		defer cancel()
		defer time.AfterFunc(LongWait, cancel).Stop()
		<-stopped
	}
}

func (t *Tx) look(ctx, stopping context.Context, giveWay func(Strain) bool) {
	// An error reads as no. If Control is out of reach for long, the lease runs out.
	ask := func(query string) (yes bool) {
		_ = t.own.pools.Control.SQL.QueryRowContext(ctx, query, t.backend).Scan(&yes)
		return yes
	}
	// Those who only stand behind it in a row's queue would wait as long without it.
	strain := Strain{InTheWay: func() bool {
		return ask("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND locktype <> 'tuple' AND $1 = ANY(pg_blocking_pids(pid)))")
	}}
	began := time.Now()
	for !t.lookout.gaveWay.Load() {
		if Sleep(stopping, lookEvery) != nil {
			return
		}
		strain.Waiting = ask("SELECT wait_event_type IS NOT DISTINCT FROM 'Lock' FROM pg_stat_get_activity($1)")
		age := time.Since(began)
		if strain.Waiting {
			strain.Waited += age - strain.Age
			t.lookout.waited.Store(true)
		}
		pool := t.own.pgx.Stat()
		strain.Age, strain.PoolFull = age, pool.AcquiredConns() >= pool.MaxConns()
		t.lookout.gaveWay.Store(giveWay(strain))
	}
	// Cancelling the statement keeps the connection. Ending the context stops work that is between statements, or carries on.
	const cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_get_activity($1) WHERE state = 'active'"
	if ask(cancel); Sleep(stopping, lookEvery) == nil {
		ask(cancel)
		t.abort(ErrGaveWay)
	}
}

// Explain returns ErrGaveWay in place of whatever error came of giving way.
func (t *Tx) Explain(err error) error {
	if err != nil && t.gaveWay(err) {
		return ErrGaveWay
	}
	return err
}

func (t *Tx) gaveWay(errs ...error) bool {
	for _, err := range errs {
		if Code(err) == Cancelled && t.lookout.waited.Load() {
			return true
		}
	}
	return t.lookout.gaveWay.Load()
}

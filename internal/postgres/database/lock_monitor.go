package database

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// ErrGaveWay says that a transaction was aborted because it waited too long for a lock, or kept others waiting for one.
// Nothing was wrong with its work, which can be tried again.
var ErrGaveWay = errors.New("the transaction gave way to others")

const (
	// sampleEvery is how often a transaction's locks are looked at.
	sampleEvery = 50 * time.Millisecond
	// LongWait is how long a transaction may wait for locks, in all, before it may have to give way.
	LongWait = 200 * time.Millisecond
	// LongBlock is how long it may keep another waiting, where giving way would cost it its place in a lock's queue.
	LongBlock = 600 * time.Millisecond
	// pooledProbeTimeout is how long a sample may take behind a pooler.
	pooledProbeTimeout = 400 * time.Millisecond
)

// LockSample says how much a transaction is waiting for locks, and making others wait, at one moment.
type LockSample struct {
	// Age is how long it has been open, and Waited how much of that it has spent waiting for locks.
	Age, Waited time.Duration
	// Waiting is set if it waits for a lock now.
	Waiting bool
	// PoolFull is set if someone waits for a connection of its pool.
	PoolFull bool
	// ProbeTimedOut is set if a pooler had no session free to take the sample. Those who wait for this transaction may have them all.
	ProbeTimedOut bool
	// LongestBlocked asks the server how long another transaction has waited for one of its locks. It is 0 if none does.
	LongestBlocked func() time.Duration
}

// lockMonitor is the state of the goroutine that samples a transaction's locks from another connection.
// lock_timeout would not serve: it counts each lock apart, and a trigger's EXCEPTION WHEN OTHERS swallows it.
type lockMonitor struct {
	// waited is the time.Duration that the transaction has spent waiting for locks.
	waited  atomic.Int64
	gaveWay atomic.Bool
	// stop ends the goroutine, and waits for it.
	stop func()
}

// GiveWayWhen samples the transaction's locks in the background, and aborts it as soon as giveWay returns true. Call,
// Commit and GaveWayOr then return ErrGaveWay. A statement that runs into its statement_timeout by waiting for a lock
// counts as giving way too.
func (t *Tx) GiveWayWhen(giveWay func(LockSample) bool) {
	// Not t's context: pgx closes a connection whose statement is cut short, and this one is Control's.
	ctx, cancel := context.WithCancel(context.Background())
	stopping, stop := context.WithCancel(t.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		t.monitorLocks(&probe{ctx: ctx, pools: t.pool.pools, backendPID: t.backendPID}, stopping, giveWay)
	}()
	t.monitor.stop = func() {
		stop()
		// A probe that is under way gets a moment to finish before it is cut short.
		grace := time.AfterFunc(LongWait, cancel)
		<-stopped
		grace.Stop()
		cancel()
	}
}

// monitorLocks takes samples until stopping ends, or until giveWay returns true, when it aborts the transaction.
func (t *Tx) monitorLocks(p *probe, stopping context.Context, giveWay func(LockSample) bool) {
	sample := LockSample{LongestBlocked: p.longestBlocked}
	began := time.Now()
	for !t.monitor.gaveWay.Load() {
		if Sleep(stopping, sampleEvery) != nil {
			return
		}
		sample.Waiting = p.waiting()
		age := time.Since(began)
		if sample.Waiting {
			sample.Waited += age - sample.Age
			t.monitor.waited.Store(int64(sample.Waited))
		}
		sample.Age = age
		sample.PoolFull = t.pool.exhausted()
		sample.ProbeTimedOut = p.timedOut
		t.monitor.gaveWay.Store(giveWay(sample))
	}
	// Cancelling the statement keeps the connection. Ending the context stops work that is between statements, or carries on.
	if !p.timedOut {
		p.cancelStatement()
		if Sleep(stopping, sampleEvery) != nil {
			return
		}
		p.cancelStatement()
	}
	t.abort(ErrGaveWay)
}

// probe queries the state of one server process, through the Control pool.
type probe struct {
	ctx        context.Context
	pools      *Pools
	backendPID uint32
	// timedOut is set if the last query got no answer in time from a pooler.
	timedOut bool
}

// queryNumber runs a query whose $1 is the backend's process id. An error reads as 0: if Control is out of reach for long,
// the run's lease expires anyway.
func (p *probe) queryNumber(query string) (answer float64) {
	ctx := p.ctx
	if p.pools.Pooled() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, pooledProbeTimeout)
		defer cancel()
	}
	_ = p.pools.Control.SQL.QueryRowContext(ctx, query, p.backendPID).Scan(&answer)
	p.timedOut = errors.Is(ctx.Err(), context.DeadlineExceeded)
	return answer
}

// waiting reports whether the backend waits for a lock. It asks the lock manager only if it must: after SET ROLE, a role
// cannot see what its own sessions do.
func (p *probe) waiting() bool {
	return p.queryNumber(`SELECT CASE WHEN state IS NULL THEN cardinality(pg_blocking_pids(pid)) WHEN wait_event_type = 'Lock' THEN 1 ELSE 0 END
		FROM pg_stat_get_activity($1)`) > 0
}

// longestBlocked returns the longest that any transaction has been waiting for the backend. It leaves out those who only
// stand behind it in a row's queue, and would wait as long without it. A wait that has only just begun has no start yet,
// and counts as a millisecond.
func (p *probe) longestBlocked() time.Duration {
	seconds := p.queryNumber(`SELECT coalesce(max(greatest(date_part('epoch', clock_timestamp() - waitstart), 0.001)), 0)
		FROM pg_locks WHERE NOT granted AND locktype <> 'tuple' AND $1 = ANY(pg_blocking_pids(pid))`)
	return time.Duration(seconds * float64(time.Second))
}

func (p *probe) cancelStatement() {
	p.queryNumber("SELECT pg_cancel_backend(pid)::integer FROM pg_stat_get_activity($1) WHERE state = 'active'")
}

// GaveWayOr returns ErrGaveWay if err came of giving way, and otherwise err.
func (t *Tx) GaveWayOr(err error) error {
	if err != nil && t.gaveWay(err) {
		return ErrGaveWay
	}
	return err
}

// gaveWay reports whether the monitor has aborted the transaction, or one of errs is a statement timeout caused by a lock.
func (t *Tx) gaveWay(errs ...error) bool {
	if t.conn == nil {
		return false
	}
	// A timeout is put down to waiting if the statement itself waited long, or for half of its time.
	last := t.work.snapshot().lastStart
	waited := time.Duration(t.monitor.waited.Load()) - last.waitedBefore
	for _, err := range errs {
		if SQLState(err) == Cancelled && waited >= min(LongWait, time.Since(last.began)/2) {
			return true
		}
	}
	return t.monitor.gaveWay.Load()
}

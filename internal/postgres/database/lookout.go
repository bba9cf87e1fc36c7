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
	// LongWait is how long a transaction may wait for locks, in all, before that counts.
	LongWait = 200 * time.Millisecond
	// LongHindrance is how long it may keep another waiting, where giving way would cost it its place in a queue.
	LongHindrance = 600 * time.Millisecond
	// blindAfter is how long a look may take behind a pooler.
	blindAfter = 400 * time.Millisecond
)

// Strain is how a transaction stands at one look.
type Strain struct {
	// Age is how long it has been open, and Waited how much of that it has spent waiting for locks.
	Age, Waited time.Duration
	// Waiting is set if it does so now.
	Waiting bool
	// PoolFull is set if someone waits for a connection of its pool.
	PoolFull bool
	// Blind is set if a pooler has no session for the look. Those who wait for this transaction may have them all.
	Blind bool
	// Hindrance asks the server how long another transaction has waited for one of its locks. It is 0 if none does.
	Hindrance func() time.Duration
}

// lookout watches a transaction from another connection. lock_timeout would not serve:
// it counts each lock apart, and a trigger's EXCEPTION WHEN OTHERS swallows it.
type lookout struct {
	// waited is Strain.Waited.
	waited  atomic.Int64
	gaveWay atomic.Bool
	stop    func()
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
		t.look(&probe{ctx: ctx, pools: t.own.pools, backend: t.backend}, stopping, giveWay)
	}()
	t.lookout.stop = func() {
		stop()
		defer cancel()
		defer time.AfterFunc(LongWait, cancel).Stop()
		<-stopped
	}
}

func (t *Tx) look(p *probe, stopping context.Context, giveWay func(Strain) bool) {
	strain, began := Strain{Hindrance: p.hindrance}, time.Now()
	for !t.lookout.gaveWay.Load() {
		if Sleep(stopping, lookEvery) != nil {
			return
		}
		strain.Waiting = p.waiting()
		age := time.Since(began)
		if strain.Waiting {
			strain.Waited += age - strain.Age
			t.lookout.waited.Store(int64(strain.Waited))
		}
		strain.Age, strain.PoolFull, strain.Blind = age, t.own.starved(), p.blind
		t.lookout.gaveWay.Store(giveWay(strain))
	}
	// Cancelling the statement keeps the connection. Ending the context stops work that is between statements, or carries on.
	if !p.blind {
		p.cancelStatement()
		if Sleep(stopping, lookEvery) != nil {
			return
		}
		p.cancelStatement()
	}
	t.abort(ErrGaveWay)
}

// probe asks about a backend, on the control pool.
type probe struct {
	ctx     context.Context
	pools   *Pools
	backend uint32
	// blind is set while a pooler keeps it from an answer.
	blind bool
}

// ask reads an error as 0. If Control is out of reach for long, the lease runs out.
func (p *probe) ask(query string) (answer float64) {
	ctx := p.ctx
	if p.pools.Pooled() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, blindAfter)
		defer cancel()
	}
	_ = p.pools.Control.SQL.QueryRowContext(ctx, query, p.backend).Scan(&answer)
	p.blind = errors.Is(ctx.Err(), context.DeadlineExceeded)
	return answer
}

// waiting asks the lock manager only if it must: after SET ROLE, a role cannot see what its own sessions do.
func (p *probe) waiting() bool {
	return p.ask(`SELECT CASE WHEN state IS NULL THEN cardinality(pg_blocking_pids(pid)) WHEN wait_event_type = 'Lock' THEN 1 ELSE 0 END
		FROM pg_stat_get_activity($1)`) > 0
}

// hindrance leaves out those who only stand behind it in a row's queue, and would wait as long without it.
// A wait that has only just begun has no start yet.
func (p *probe) hindrance() time.Duration {
	seconds := p.ask(`SELECT coalesce(max(greatest(date_part('epoch', clock_timestamp() - waitstart), 0.001)), 0)
		FROM pg_locks WHERE NOT granted AND locktype <> 'tuple' AND $1 = ANY(pg_blocking_pids(pid))`)
	return time.Duration(seconds * float64(time.Second))
}

func (p *probe) cancelStatement() {
	p.ask("SELECT pg_cancel_backend(pid)::integer FROM pg_stat_get_activity($1) WHERE state = 'active'")
}

// Explain returns ErrGaveWay in place of whatever error came of giving way.
func (t *Tx) Explain(err error) error {
	if err != nil && t.gaveWay(err) {
		return ErrGaveWay
	}
	return err
}

func (t *Tx) gaveWay(errs ...error) bool {
	if t.conn == nil {
		return false
	}
	// A timeout is put down to waiting if the statement itself waited long, or for half of its time.
	last := t.watched.snapshot().last
	waited := time.Duration(t.lookout.waited.Load()) - last.waitedBefore
	for _, err := range errs {
		if Code(err) == Cancelled && waited >= min(LongWait, time.Since(last.began)/2) {
			return true
		}
	}
	return t.lookout.gaveWay.Load()
}

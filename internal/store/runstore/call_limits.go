package runstore

import (
	"time"

	"gorm.io/gorm"
)

// CallLimits are a run type's limits on outside calls, over all its runs.
type CallLimits struct {
	// Concurrency is the most calls in flight at once.
	Concurrency int
	// Every is the time between the starts of two calls, or 0 for no limit on the rate.
	Every time.Duration
	// LeftBehind counts the calls that no run lists any more, but that still run in this process.
	LeftBehind func() int
}

const (
	// catchUp is how late a worker may come for its turn and still make up the calls it missed.
	catchUp = 50 * time.Millisecond
	// A run that was turned away asks again within gatePoll, and its turn is kept for turnKept.
	gatePoll = 25 * time.Millisecond
	turnKept = 2 * time.Second
)

// callGate is a run type's row of call_gates, as one of its runs sees it. The row
// spaces out the calls of all those runs, and makes them take turns.
type callGate struct {
	// NextAt is when the rate allows the next call, and Now the database's clock.
	NextAt, Now time.Time
	// KeptForOther is set while the next turn is kept for another run, which was turned away.
	KeptForOther bool
	// NamesThisRun is set if the turn is kept for this run, or it went last.
	NamesThisRun bool
	// WentLast is set if this run had the last turn. That is stored as next_run without next_until.
	WentLast bool
}

// lockCallGate reads the gate of the run's type, making it if need be, and locks it until tx ends.
func (c *Claim) lockCallGate(tx *gorm.DB) (gate callGate, err error) {
	err = tx.Raw(`
		INSERT INTO rundesk.call_gates (run_type, next_at) VALUES (?, clock_timestamp())
		ON CONFLICT (run_type) DO UPDATE SET run_type = excluded.run_type
		RETURNING next_at, clock_timestamp() AS now,
			coalesce(next_run <> ? AND next_until > clock_timestamp(), false) AS kept_for_other,
			coalesce(next_run = ?, false) AS names_this_run,
			coalesce(next_run = ? AND next_until IS NULL, false) AS went_last`,
		c.Run.RunType, c.Run.ID, c.Run.ID, c.Run.ID).Scan(&gate).Error
	return gate, err
}

// ReserveCalls returns how many of the wanted calls may start, beside the run's own
// that are in flight. If that is fewer, wait is when to ask again. Other runs of the type
// wait to ask until tx ends, by when the checkpoint has recorded the calls.
func (c *Claim) ReserveCalls(tx *gorm.DB, limits CallLimits, wanted, inFlight int) (granted int, wait time.Duration, err error) {
	gate, err := c.lockCallGate(tx)
	if err != nil {
		return 0, 0, err
	}
	var others struct{ Runs, InFlight int }
	err = tx.Raw(`
		SELECT count(*) AS runs,
			coalesce(sum((SELECT count(*) FROM jsonb_array_elements(calls) AS call WHERE call->'at' IS NULL)), 0) AS in_flight
		FROM rundesk.runs WHERE finished_at IS NULL AND state = 'running' AND run_type = ? AND id <> ?`,
		c.Run.RunType, c.Run.ID).Scan(&others).Error
	if err != nil {
		return 0, 0, err
	}

	// Asked after the query: a call is left behind before its run stops listing it, so none is missed.
	room := limits.Concurrency - others.InFlight - inFlight - limits.LeftBehind()
	if limits.Every > 0 {
		if gate.Now.Sub(gate.NextAt) > catchUp {
			gate.NextAt = gate.Now
		}
		room = min(room, int((gate.Now.Sub(gate.NextAt)+limits.Every)/limits.Every))
	}
	if gate.KeptForOther {
		room--
	}
	fairShare := (limits.Concurrency+others.Runs)/(others.Runs+1) - inFlight
	granted = max(0, min(wanted, room, fairShare))
	gate.NextAt = gate.NextAt.Add(time.Duration(granted) * limits.Every)
	if granted < wanted {
		wait = max(gatePoll, gate.NextAt.Sub(gate.Now))
	}

	changes := map[string]any{}
	if granted > 0 && limits.Every > 0 {
		changes["next_at"] = gate.NextAt
	}
	switch {
	case granted == 0 && inFlight == 0 && !gate.KeptForOther && !gate.WentLast:
		changes["next_run"], changes["next_until"] = c.Run.ID, gate.Now.Add(turnKept)
	case granted > 0 && limits.Every > 0 && !gate.KeptForOther:
		// A run with quick calls is always the first back, and would book every turn.
		changes["next_run"], changes["next_until"] = c.Run.ID, nil
	case granted > 0 && gate.NamesThisRun:
		changes["next_run"] = nil
	}
	if len(changes) > 0 {
		err = tx.Table("rundesk.call_gates").Where("run_type = ?", c.Run.RunType).Updates(changes).Error
	}
	return granted, wait, err
}

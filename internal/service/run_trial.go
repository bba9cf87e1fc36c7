package service

import (
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
)

// MaxTried is how many of a trial's records are named.
const MaxTried = 20

// AwaitsGoOn reports whether the run is paused at the end of its trial.
func (r *Run) AwaitsGoOn() bool { return runstore.AwaitsGoOn(r.stored) }

// Tried returns the first records of a trial that is done, of those that the caller can open.
// Work that records no changes can be judged only by looking at them.
func (r *Run) Tried() ([]*RecordRef, error) {
	if !r.AwaitsGoOn() || *r.TrialEnd == 0 || !r.May.ReadRecords || !kinds.Of(r.Kind).TargetsAreRecords {
		return nil, nil
	}
	view, refusal := r.caller.viewOf(&r.Request)
	if refusal != nil {
		return nil, nil //nolint:nilerr // They can open none.
	}
	targets := runstore.KeyReader{SelectionID: *r.SelectionID}
	keys, err := targets.From(r.caller.db, 0, int(min(*r.TrialEnd, MaxTried)))
	if err != nil {
		return nil, err
	}
	reachable, err := r.caller.Records(view).Refs(keys)
	var tried []*RecordRef
	for _, key := range keys {
		if record := reachable[key]; record != nil {
			tried = append(tried, record)
		}
	}
	return tried, err
}

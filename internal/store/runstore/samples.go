package runstore

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/kinds"
)

const (
	// SampleEvery is the least time between two samples. It is just under two renewals of a lease.
	SampleEvery = 900 * time.Millisecond
	// A run keeps at most MaxSamples. The latest denseSamples of them are never thinned out.
	MaxSamples   = 120
	denseSamples = 15
)

// Sample is how many targets were done after some running time. That leaves out pauses,
// or a trial that is looked at the next day would flatten all the rest.
type Sample struct {
	Ms   int64 `json:"t"`
	Done int64 `json:"n"`
}

// Samples is how a run has got on over time.
type Samples struct {
	// All are in order, and begin with the start itself.
	All []Sample `gorm:"serializer:json"`
	// MovedMs is the time of the latest that found more done, and NowMs the present one, by the database's clock.
	MovedMs, NowMs int64
}

const sampleColumns = `coalesce(samples, '[{"t":0,"n":0}]') AS all, coalesce(moved_ms, 0) AS moved_ms,
	spent_ms + CASE WHEN state = 'running' THEN extract(epoch FROM clock_timestamp() - claimed_at) * 1000 ELSE 0 END::bigint AS now_ms`

// SamplesOf returns the samples of a run.
func SamplesOf(db *gorm.DB, runID string) (samples Samples, err error) {
	err = db.Raw("SELECT "+sampleColumns+" FROM rundesk.runs LEFT JOIN rundesk.run_samples ON run_id = id WHERE id = ?", runID).Scan(&samples).Error
	return samples, err
}

// Sample notes how far the run has got, unless that has only just been done.
func (c *Claim) Sample(ctx context.Context) error {
	db, done := c.store.db.WithContext(ctx), "succeeded + failed + missing + unauthorized + uncertain + prepared"
	if kinds.Of(c.Run.Kind).ReportsOwnProgress || c.Run.Total == 0 {
		done = "progress_done"
	}
	var found struct {
		Samples
		Done int64
	}
	err := db.Raw("SELECT "+sampleColumns+", "+done+" AS done FROM rundesk.runs LEFT JOIN rundesk.run_samples ON run_id = id WHERE id = ?", c.Run.ID).Scan(&found).Error
	if err != nil || !found.add(Sample{Ms: found.NowMs, Done: found.Done}) {
		return err
	}
	encoded, err := json.Marshal(found.All)
	if err != nil {
		return err
	}
	return db.Exec(`INSERT INTO rundesk.run_samples (run_id, samples, moved_ms) VALUES (?, ?::text::json, ?)
		ON CONFLICT (run_id) DO UPDATE SET samples = excluded.samples, moved_ms = excluded.moved_ms`, c.Run.ID, string(encoded), found.MovedMs).Error
}

// add appends a sample if one is due. To make room, it drops the older one whose neighbours are closest together.
func (s *Samples) add(next Sample) (added bool) {
	if len(s.All) == 0 {
		return false
	}
	last := s.All[len(s.All)-1]
	if next.Ms-last.Ms < SampleEvery.Milliseconds() {
		return false
	}
	if next.Done != last.Done {
		s.MovedMs = next.Ms
	}
	s.All = append(s.All, next)
	if len(s.All) <= MaxSamples {
		return true
	}
	gapWithout := func(i int) int64 { return s.All[i+1].Ms - s.All[i-1].Ms }
	drop := 1
	for i := 2; i < len(s.All)-denseSamples; i++ {
		if gapWithout(i) < gapWithout(drop) {
			drop = i
		}
	}
	s.All = slices.Delete(s.All, drop, drop+1)
	return true
}

package service

import (
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

const (
	// maxPeriods bounds a run's history.
	maxPeriods = 60
	// A running run's rate is that of the last recentTime, if it did at least recentTargets in that. Otherwise it is its average.
	recentTime    = 10 * time.Second
	recentTargets = 10
	// A run is at a standstill once it has done nothing for standstillAfter, and for the time that standstillTargets usually take.
	standstillAfter   = 5 * time.Second
	standstillTargets = 5
	longestEstimate   = 1e8 * time.Second
)

// Pace is how fast a run goes, or went.
type Pace struct {
	// PerSecond and Left are 0 where nobody can say, as while the run is held up or at a standstill.
	PerSecond float64
	Left      time.Duration
	// Standstill is for how long a running run has done nothing, if that is unusually long for it.
	Standstill time.Duration
	// History is empty for a run that has taken about a second or less.
	History []Period
}

// Period is a run's rate between two times, in running time.
type Period struct {
	From, To  time.Duration
	PerSecond float64
}

// Pace reads one row, however long the run is.
func (r *Run) Pace() (Pace, error) {
	if r.StartedAt == nil {
		return Pace{}, nil
	}
	var samples runstore.Samples
	if r.Mode == models.OnWorker {
		var err error
		samples, err = shareRead(r, "samples", func() (runstore.Samples, error) { return runstore.SamplesOf(r.caller.db, r.ID) })
		if err != nil {
			return Pace{}, err
		}
	}
	return r.paceFrom(samples), nil
}

func (r *Run) paceFrom(samples runstore.Samples) Pace {
	progress := r.Progress()
	pace := Pace{History: periodsOf(r.withLastSample(samples.All))}
	worked := r.worked(samples.NowMs)
	if r.State == models.Running && !r.IsHeldUp() {
		pace.Standstill = standstillOf(samples, progress.Done, worked)
	}
	// Nobody can say how long a wait will last.
	if progress.Done == 0 || worked <= 0 || r.IsHeldUp() || pace.Standstill > 0 {
		return pace
	}
	pace.PerSecond = float64(progress.Done) / worked.Seconds()
	if r.State != models.Running {
		return pace
	}
	if recent, known := recentRate(samples, progress.Done); known {
		pace.PerSecond = recent
	}
	if r.RateLimit > 0 {
		pace.PerSecond = min(pace.PerSecond, float64(r.RateLimit))
	}
	end := progress.Total
	if r.TrialEnd != nil {
		end = *r.TrialEnd
	}
	if end > progress.Done {
		seconds := min(float64(end-progress.Done)/pace.PerSecond, longestEstimate.Seconds())
		pace.Left = max(time.Duration(seconds*float64(time.Second)), time.Second)
	}
	return pace
}

// worked returns for how long workers have had the run, up to its last sign of life. nowMs is its running time so far.
func (r *Run) worked(nowMs int64) time.Duration {
	earlier := milliseconds(r.SpentMs)
	switch {
	case r.State != models.Running:
		return earlier
	case r.Progress().Uncommitted:
		return r.MovedAt.Sub(*r.ClaimedAt) // Each claim starts it afresh.
	case kinds.Of(r.Kind).ReportsOwnProgress:
		return milliseconds(nowMs)
	}
	return earlier + r.MovedAt.Sub(*r.ClaimedAt)
}

// withLastSample adds where the run stopped, if it has, to the samples that its workers took.
func (r *Run) withLastSample(samples []runstore.Sample) []runstore.Sample {
	if r.State == models.Running || len(samples) < 2 {
		return samples
	}
	return append(slices.Clip(samples), runstore.Sample{Ms: r.SpentMs, Done: r.Progress().Done})
}

// periodsOf joins samples into at most maxPeriods, none so short that a single chunk would show as a peak.
func periodsOf(samples []runstore.Sample) (periods []Period) {
	if len(samples) < 3 {
		return nil
	}
	from, last := samples[0], samples[len(samples)-1]
	shortest := max(last.Ms/maxPeriods+1, runstore.SampleEvery.Milliseconds())
	for _, to := range samples[1:] {
		tooShort := to.Ms-from.Ms < shortest || last.Ms-to.Ms < shortest
		if tooShort && to != last || to.Ms <= from.Ms {
			continue
		}
		periods = append(periods, Period{From: milliseconds(from.Ms), To: milliseconds(to.Ms), PerSecond: rateBetween(from, to)})
		from = to
	}
	return periods
}

// rateBetween is 0 where work that was all or nothing has begun again.
func rateBetween(from, to runstore.Sample) float64 {
	return float64(max(0, to.Done-from.Done)) / milliseconds(to.Ms-from.Ms).Seconds()
}

// recentRate returns the rate over the last recentTime, if enough was done in that to tell.
func recentRate(samples runstore.Samples, done int64) (perSecond float64, known bool) {
	now := runstore.Sample{Ms: samples.NowMs, Done: done}
	for _, from := range samples.All {
		if age := milliseconds(now.Ms - from.Ms); age <= recentTime && age >= runstore.SampleEvery {
			return rateBetween(from, now), now.Done-from.Done >= recentTargets
		}
	}
	return 0, false
}

// standstillOf returns for how long a run has done nothing, or 0 if that is nothing unusual for it.
func standstillOf(samples runstore.Samples, done int64, worked time.Duration) time.Duration {
	// With one sample, the worker is of a release that takes none.
	if done == 0 || len(samples.All) < 2 {
		return 0
	}
	idle := milliseconds(samples.NowMs - samples.MovedMs)
	if last := samples.All[len(samples.All)-1]; done != last.Done {
		// It has moved since the last sample. That is long ago only if its worker has died.
		idle = milliseconds(samples.NowMs - last.Ms)
	}
	usual := min(worked, milliseconds(samples.MovedMs)) / time.Duration(done)
	if idle < max(standstillAfter, standstillTargets*usual) {
		return 0
	}
	return idle
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

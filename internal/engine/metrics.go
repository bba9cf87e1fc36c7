package engine

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// The labels of an ended run.
var (
	endOutcomes = []string{
		string(models.Completed), string(models.CompletedWithErrors), string(models.Failed), string(models.Cancelled), string(models.Expired),
	}
	origins = []string{"form", "json", "mcp", "cli", "go"}
)

// measure counts what a store does, in a registry of its own so that the host's is not disturbed.
// queues are those that this process's worker takes runs from.
func measure(runs *runstore.Store, queues []string) http.Handler {
	registry := prometheus.NewRegistry()
	add := promauto.With(registry)
	ended := add.NewCounterVec(prometheus.CounterOpts{
		Name: "rundesk_runs_ended_total", Help: "Runs whose ending this process committed.",
	}, []string{"outcome", "origin"})
	waited := add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rundesk_queue_wait_seconds", Help: "How long a run that was due waited for its first worker.",
		Buckets: prometheus.ExponentialBuckets(0.005, 4, 11),
	}, []string{"queue"})
	settled := add.NewCounterVec(prometheus.CounterOpts{
		Name: "rundesk_targets_total", Help: "Targets that this process's checkpoints have committed. Its rate is targets a second.",
	}, []string{"result"})
	lost := add.NewCounter(prometheus.CounterOpts{
		Name: "rundesk_leases_lost_total", Help: "Runs that this process's reaper took from a worker that had died or stalled.",
	})
	// Each series starts at zero, or a rate would miss its first event.
	for _, outcome := range endOutcomes {
		for _, origin := range origins {
			ended.WithLabelValues(outcome, origin)
		}
	}
	for _, queue := range queues {
		waited.WithLabelValues(queue)
	}
	succeededTargets := settled.WithLabelValues("succeeded")
	otherTargets := settled.WithLabelValues("other")

	runs.Meter = runstore.Meter{
		Ended:   func(run *models.Run) { ended.WithLabelValues(string(run.Outcome()), run.Origin).Inc() },
		Claimed: func(queue string, wait time.Duration) { waited.WithLabelValues(queue).Observe(wait.Seconds()) },
		Settled: func(succeeded, others int64) {
			succeededTargets.Add(float64(succeeded))
			otherTargets.Add(float64(others))
		},
		Lost: lost.Inc,
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

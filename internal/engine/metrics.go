package engine

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
)

// measure counts what a store does, in a registry of its own so that the host's is not disturbed.
func measure(runs *runstore.Store) http.Handler {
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
	runs.Meter = runstore.Meter{
		Ended:   func(run *models.Run) { ended.WithLabelValues(string(run.Outcome()), run.Origin).Inc() },
		Claimed: func(queue string, wait time.Duration) { waited.WithLabelValues(queue).Observe(wait.Seconds()) },
		Settled: func(succeeded, others int64) {
			settled.WithLabelValues("succeeded").Add(float64(succeeded))
			settled.WithLabelValues("other").Add(float64(others))
		},
		Lost: lost.Inc,
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

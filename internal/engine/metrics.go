package engine

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
)

// measure counts what a store does, in a registry of its own so that the host's is not disturbed.
func measure(runs *runstore.Store) http.Handler {
	ended := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "rundesk_runs_ended_total", Help: "Runs whose ending this process committed.",
	}, []string{"outcome", "origin"})
	runs.OnEnded = func(run *models.Run) { ended.WithLabelValues(string(run.Outcome()), run.Origin).Inc() }

	registry := prometheus.NewRegistry()
	registry.MustRegister(ended)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

//go:build unix

package chaos

import (
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// answerTime keeps a call in flight, after its effect, for long enough to meet a fault.
const answerTime = 30 * time.Millisecond

// receiver is the service that External and Opaque work calls. It remembers each call's idempotency key, by job and item.
type receiver struct {
	mu           sync.Mutex
	calls        map[string]map[int64][]string
	deferredKeys map[string]bool
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	id, err := strconv.ParseInt(query.Get("item"), 10, 64)
	switch {
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
	case !r.recordCall(query.Get("job"), id, query.Get("key")):
		w.WriteHeader(http.StatusServiceUnavailable)
	case query.Get("refuse") == "true":
		w.WriteHeader(http.StatusUnprocessableEntity)
	default:
		time.Sleep(answerTime)
		w.WriteHeader(http.StatusNoContent)
	}
}

// recordCall refuses some calls the first time, with no effect, so that faults also meet calls that wait for a retry.
func (r *receiver) recordCall(job string, id int64, key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if key != "" && id%7 == 0 && !r.deferredKeys[key] {
		r.deferredKeys[key] = true
		return false
	}
	if r.calls[job] == nil {
		r.calls[job] = map[int64][]string{}
	}
	r.calls[job][id] = append(r.calls[job][id], key)
	return true
}

func (r *receiver) snapshot() map[string]map[int64][]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := map[string]map[int64][]string{}
	for job, ofJob := range r.calls {
		calls[job] = maps.Clone(ofJob)
	}
	return calls
}

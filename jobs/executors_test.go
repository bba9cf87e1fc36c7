package jobs

import (
	"testing"

	"github.com/rundesk/rundesk/internal/declared/kinds"
)

func TestEachKindHasOneExecutor(t *testing.T) {
	for _, kind := range kinds.All() {
		if executorOf(kind) == nil {
			t.Errorf("%s has no executor", kind)
		}
	}
	for kind := range executors {
		if !kinds.Of(kind).Known {
			t.Errorf("%s has an executor, and is no kind", kind)
		}
	}
}

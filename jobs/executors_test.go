package jobs

import (
	"maps"
	"slices"
	"testing"

	"github.com/rundesk/rundesk/internal/declared/kinds"
)

func TestEachKindHasOneExecutor(t *testing.T) {
	if got, want := slices.Sorted(maps.Keys(executors)), kinds.All(); !slices.Equal(got, want) {
		t.Errorf("there are executors for %v, and the kinds are %v", got, want)
	}
}

package jobs

import (
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
)

func TestBatchesSettleAtTheRightSizeWhenTheirCostChanges(t *testing.T) {
	const ms = time.Millisecond
	type cost struct{ fixed, each time.Duration }
	action := &catalog.Action{Work: &catalog.Work{}}
	action.Work.MaxChunk = 1000
	quick := cost{10 * ms, ms / 2}
	for _, c := range []struct {
		name  string
		costs []cost
		want  int
	}{
		{"nothing changes", []cost{quick}, 180},
		{"the fixed cost passes the aim", []cost{quick, {150 * ms, ms / 2}}, 300},
		{"the fixed cost nears the aim", []cost{quick, {95 * ms, ms / 2}}, 190},
		{"the fixed cost rises twice", []cost{quick, {150 * ms, ms / 2}, {400 * ms, ms / 2}}, 800},
		// They keep to the 300 ms that they took meanwhile, and grow no further.
		{"the fixed cost falls again", []cost{quick, {150 * ms, ms / 2}, quick}, 580},
		{"each record turns slower", []cost{quick, {10 * ms, 9 * ms}}, 10},
	} {
		batches := &chunker{size: 1, execution: &execution{traits: kinds.Traits{Batched: true}, action: action}}
		for _, now := range c.costs {
			for range 40 {
				batches.resize(batches.size, now.fixed+time.Duration(batches.size)*now.each)
			}
		}
		if got := batches.size; got < c.want*9/10 || got > c.want*11/10 {
			t.Errorf("when %s, batches have %d records, want about %d", c.name, got, c.want)
		}
	}
}

package service

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"golang.org/x/sync/singleflight"

	"github.com/rundesk/rundesk/models"
)

func TestAReadIsSharedOnlyByThoseWhoFoundTheRunAlikeAndNeverItsFailure(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		firstErr error
		want     []string
	}{
		{nil, []string{"first", "first", "own", "own"}},
		{context.Canceled, []string{"", "own", "own", "own"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			caller := &Caller{service: &Service{runReads: &singleflight.Group{}}}
			runs := []models.Run{{ID: "a"}, {ID: "a"}, {ID: "a", CancelBy: new("Ann")}, {ID: "b"}}
			got, release := make([]string, len(runs)), make(chan struct{})
			firstReads := 0
			for i := range runs {
				go func() {
					found, err := shareRead(&Run{caller: caller, stored: &runs[i]}, "name", func() (string, error) {
						if i > 0 {
							return "own", nil
						}
						firstReads++
						<-release
						return "first", c.firstErr
					})
					if err == nil {
						got[i] = found
					}
				}()
				synctest.Wait()
			}
			close(release)
			synctest.Wait()
			if !slices.Equal(got, c.want) {
				t.Errorf("when the first read gives %v, the callers get %q; want %q", c.firstErr, got, c.want)
			}
			if firstReads != 1 {
				t.Errorf("when the first read gives %v, its caller reads %d times", c.firstErr, firstReads)
			}
		})
	}
}

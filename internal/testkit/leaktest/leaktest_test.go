package leaktest

import (
	"strings"
	"testing"
)

func waitForever(stop <-chan struct{}) { <-stop }

func TestAGoroutineIsReportedUntilItEnds(t *testing.T) {
	stop := make(chan struct{})
	go waitForever(stop)
	if err := find(0); err == nil || !strings.Contains(err.Error(), "waitForever") {
		t.Errorf("find gave %v, want an error that names waitForever", err)
	}
	if code := Check(2); code != 2 {
		t.Errorf("Check turned the exit code 2 into %d", code)
	}
	close(stop)
	if code := Check(0); code != 0 {
		t.Errorf("Check gave %d with no goroutine left", code)
	}
}

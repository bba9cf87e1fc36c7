package leaktest

import (
	"strings"
	"testing"
)

func waitForever(stop <-chan struct{}) { <-stop }

func TestAGoroutineFailsThePackageUntilItEnds(t *testing.T) {
	stop := make(chan struct{})
	go waitForever(stop)
	var report strings.Builder
	if code := check(0, 0, &report); code != 1 || !strings.Contains(report.String(), "waitForever") {
		t.Errorf("check gave %d and %q, want 1 and the stack of waitForever", code, &report)
	}
	if code := Check(2); code != 2 {
		t.Errorf("Check turned the exit code 2 into %d", code)
	}
	close(stop)
	if code := Check(0); code != 0 {
		t.Errorf("Check gave %d with no goroutine left", code)
	}
}

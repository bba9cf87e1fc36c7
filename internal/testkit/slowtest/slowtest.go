// Package slowtest keeps the slowest tests out of a plain go test. They run with go test -tags slow, as they do in .ci/run.
package slowtest

import "testing"

// Skip skips the test unless the build has the tag slow.
func Skip(t testing.TB) {
	t.Helper()
	if !enabled {
		t.Skip("slow: run it with -tags slow")
	}
}

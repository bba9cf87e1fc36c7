package main

import (
	"os"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

// runInstead is set when a benchmark has started this binary as an application.
var runInstead func()

func TestMain(m *testing.M) {
	if runInstead != nil {
		runInstead()
	}
	os.Exit(pgtest.Main(m))
}

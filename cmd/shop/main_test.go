package main

import (
	"log"
	"os"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/leaktest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

// runInstead is set when a benchmark has started this binary as an application.
var runInstead func()

func TestMain(m *testing.M) {
	if runInstead != nil {
		runInstead()
	}
	// The sample's stand-in warehouse starts once and serves until the process ends, by design.
	if _, err := warehouseURL(); err != nil {
		log.Fatal(err)
	}
	leaktest.IgnoreRunning()
	os.Exit(pgtest.Main(m))
}

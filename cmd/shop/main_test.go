package main

import (
	"os"
	"testing"

	"github.com/rundesk/rundesk/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

package engine_test

import (
	"os"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/leaktest"
)

func TestMain(m *testing.M) { os.Exit(leaktest.Check(m.Run())) }

package script_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/testkit/leaktest"
)

func TestMain(m *testing.M) { os.Exit(leaktest.Check(m.Run())) }

// A stored run has a digest of this JSON. If it changed, a repeat of the call across a deploy would be refused as another call.
func TestAReleasedCallEncodesAsItDid(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		`{"filter":{"total.from":5,"flagged":true,"status":"a,<b"},"q":"x","except":[7]}`: `{"filter":{"flagged":"true","status":"a,\u003cb","total.from":"5"},"q":"x","except":["7"]}`,
		`{"filter":{}}`: `{"filter":{}}`, `{"q":"x"}`: `{"q":"x"}`,
	} {
		targets, err := script.Decode[script.Targets](strings.NewReader(given), 0)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(targets); err != nil || string(got) != want {
			t.Errorf("%s encodes as %s (%v), want %s", given, got, err, want)
		}
	}
}

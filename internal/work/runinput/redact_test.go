package runinput

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"

	"github.com/rundesk/rundesk/internal/input/forms"
)

func TestRedactFindsEachSpellingOfASecret(t *testing.T) {
	t.Parallel()
	const secret = "a b/\"<é\t"
	in := Input{Secrets: forms.Values{"key": {secret}, "part": {"a b"}, "blank": {""}}}
	encoded, _ := json.Marshal(secret)
	for text, want := range map[string]string{
		secret:                    "[secret]",
		fmt.Sprintf("%q", secret): `"[secret]"`,
		string(encoded):           `"[secret]"`,
		url.QueryEscape(secret):   "[secret]",
		url.PathEscape(secret):    "[secret]",
		"nothing to hide":         "nothing to hide",
	} {
		if got := in.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestRedactedJSONIsStillJSON(t *testing.T) {
	t.Parallel()
	in := Input{Secrets: forms.Values{"pin": {"1"}, "odd": {`",`}}}
	got := in.RedactJSON(json.RawMessage(`{"z":"pin 1","n":1,"a":["\\","\",",""]}`))
	if want := `{"z":"pin [secret]","n":1,"a":["\\","[secret]",""]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

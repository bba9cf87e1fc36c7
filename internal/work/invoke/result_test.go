package invoke_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/internal/work/runinput"
)

func TestAResultKeepsItsFormatUnlessThatWouldKeepASecretOrOtherWords(t *testing.T) {
	t.Parallel()
	input := runinput.Input{Secrets: forms.Values{"key": {"sesame"}, "pin": {"4711"}}}
	flash := func(format string, args ...any) catalog.Result {
		return catalog.Result{Message: fmt.Sprintf(format, args...), Flash: message.New(format, args...)}
	}
	changed := flash("Opened with %s.", "sesame")
	changed.Message = "Opened."
	for name, c := range map[string]struct {
		given catalog.Result
		want  message.Text
	}{
		"no message":        {catalog.Result{}, message.Text{}},
		"a plain message":   {catalog.Result{Message: "100% done."}, message.Literal("100% done.")},
		"a flash":           {flash("Sent %d.", 3), message.New("Sent %d.", 3)},
		"a secret":          {flash("Opened with %q.", "sesame"), message.New("Opened with %q.", "[secret]")},
		"a secret number":   {flash("The PIN is %d.", 4711), message.Literal("The PIN is [secret].")},
		"a changed message": {changed, message.Literal("Opened.")},
	} {
		result, err := invoke.PrepareResult(t.Context(), nil, nil, input, c.given)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(result.MessageText, c.want) || result.Message != c.want.String() {
			t.Errorf("%s: got %q with the id %q, want %q", name, result.Message, result.MessageText.ID, c.want)
		}
	}
}

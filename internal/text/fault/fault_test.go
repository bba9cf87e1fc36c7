package fault_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

func TestStaffReadOnlyWhatWasWrittenForThem(t *testing.T) {
	safe := fault.New(fault.Invalid, "It is closed.")
	field := fault.AtField(fault.Invalid, "day", message.New("is a Sunday"))
	for _, c := range []struct {
		err  error
		want string
	}{
		{safe, "It is closed."},
		{fmt.Errorf("internal detail: %w", safe), "It is closed."},
		{errors.Join(safe, field), "It is closed.; day is a Sunday"},
		{fault.New(fault.Invalid, "a\x00b\xff"), "a\uFFFDb\uFFFD"},
		{io.EOF, fault.Unexpected.String()},
		{errors.Join(safe, io.EOF), fault.Unexpected.String()},
		{fault.Catch(func() error { panic("EOF") }), fault.Unexpected.String()},
	} {
		var log strings.Builder
		text, reference := fault.Explain(slog.New(slog.NewTextHandler(&log, nil)), c.err)
		logged := reference != "" && strings.Contains(log.String(), reference) && strings.Contains(log.String(), "EOF")
		if text.String() != c.want || logged != (c.want == fault.Unexpected.String()) {
			t.Errorf("%v reads %q with the reference %q and the log %q", c.err, text, reference, log.String())
		}
	}
}

package message_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/text/message"
)

func stored(t *testing.T, text message.Text) (message.Text, string) {
	t.Helper()
	encoded, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}
	var read message.Text
	if err := json.Unmarshal(encoded, &read); err != nil {
		t.Fatal(err)
	}
	return read, string(encoded)
}

func TestAStoredMessageReadsAsItsFormatWould(t *testing.T) {
	for _, c := range []struct {
		format  string
		args    []any
		keepsID bool
	}{
		{"100%% sure", nil, true},
		{"%s owes %.2f on %d orders", []any{"Ann", 12.5, 3}, true},
		{"%q is over %d", []any{`a "b"`, int64(math.MaxInt64)}, true},
		{"%v: %s", []any{errors.New("refused"), decimal.RequireFromString("1.50")}, true},
		{"Only %s are left.", []any{message.Count(1204, "order", "orders")}, true},
		{"%d days", []any{time.March}, false},
		{"%T", []any{1}, false},
		{"%f", []any{math.NaN()}, false},
	} {
		read, _ := stored(t, message.New(c.format, c.args...))
		if want := fmt.Sprintf(c.format, c.args...); read.String() != want {
			t.Errorf("got %q, want %q", read, want)
		}
		if (read.ID == c.format) != c.keepsID {
			t.Errorf("%q is stored under the id %q", c.format, read.ID)
		}
	}
}

func TestWhatAMessageDoesNotShowIsNotStored(t *testing.T) {
	redact := strings.NewReplacer("4111222233334444", "[hidden]").Replace
	for want, text := range map[string]message.Text{
		"Card 4111 was refused.": message.New("Card %.4s was refused.", "4111222233334444"),
		"Failed: bad [hidden]":   message.New("Failed: %s", message.New("bad %s", "4111222233334444")).Rewrite(redact),
	} {
		read, encoded := stored(t, text)
		if read.String() != want || strings.Contains(encoded, "3333") {
			t.Errorf("got %q, stored as %s; want %q", read, encoded, want)
		}
	}
}

func TestARedactedMessageCanStillBeTranslated(t *testing.T) {
	redact := strings.NewReplacer("s3cret", "[hidden]").Replace
	inArgument := message.New("Failed: %s", message.New("bad %q", "s3cret")).Rewrite(redact)
	if inArgument.ID != "Failed: %s" || inArgument.String() != `Failed: bad "[hidden]"` {
		t.Errorf("got %q, with the id %q", inArgument, inArgument.ID)
	}
	// No argument has the whole of it.
	for _, text := range []message.Text{message.New("%s%s", "s3c", "ret"), message.New("s3c%s", "ret")} {
		if _, encoded := stored(t, text.Rewrite(redact)); strings.Contains(encoded, "s3c") || strings.Contains(encoded, "ret") {
			t.Errorf("stored as %s", encoded)
		}
	}
}

func TestMessagesCompose(t *testing.T) {
	for want, text := range map[string]message.Text{
		"":                               message.Join(" ", message.Text{}, message.Literal("")),
		"5%d, 10% off":                   message.Join(", ", message.Literal("5%d"), message.Text{}, message.Label("10% off")),
		"Take 10% off 1,204 orders":      message.Title("Take 10% {off}", 1204, "order", "orders"),
		"Price is too low.":              message.Sentence(message.Label("Price"), message.New("is too low")),
		"31 Dec 2026, 14:30:05 CET":      message.Time(time.Date(2026, 12, 31, 14, 30, 5, 0, time.FixedZone("CET", 3600))),
		"1.5 KB":                         message.Size(1536),
		"Not today.":                     message.Sentence(message.Text{}, message.New("Not today.")),
		"Mark as paid":                   message.Title("Mark {} as paid", 0, "order", "orders"),
		"1 order has waited 4 min 10 s.": message.New("%s has waited %s.", message.Count(1, "order", "orders"), message.Span(250*time.Second)),
	} {
		if read, _ := stored(t, text); read.String() != want {
			t.Errorf("got %q, want %q", read, want)
		}
	}
}

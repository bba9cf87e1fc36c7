package forms_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/message"
)

type shipment struct {
	From       warehouse `form:",required"`
	CustomerID int       `form:",pick=customers"`
	Extras     []string  `form:",choices=gift-wrap|insured"`
	Urgent     bool
	At         time.Time
	Note       string
	PIN        string   `form:",secret,min=4"`
	Label      *upload  `form:",accept=.csv"`
	Photos     []upload `form:",size=1KB,accept=image/*"`
}

var staged = map[string]forms.FileInfo{
	"sheet": {ID: "sheet", Name: "a.CSV", ContentType: "text/csv", Size: 9},
	"small": {ID: "small", Name: "small.png", ContentType: "image/png", Size: 1024},
	"big":   {ID: "big", Name: "big.png", ContentType: "image/png", Size: 1025},
}

func shipmentEnv(t testing.TB) forms.Env {
	return forms.Env{
		Zone: zone(t, "Asia/Tokyo"),
		Choices: func(context.Context, *forms.Field, *forms.Others) ([]forms.Choice, error) {
			return []forms.Choice{{Value: "0", Label: "Lyon"}, {Value: "2", Label: "Porto"}}, nil
		},
		Pick: func(_ context.Context, f *forms.Field, key string, _ *forms.Others) (message.Text, bool, error) {
			return message.Literal("Ada\x00"), f.Pick == "customers" && key == "7", nil
		},
		File: func(_ context.Context, _ *forms.Field, id string) (forms.FileInfo, bool, error) {
			info, found := staged[id]
			return info, found, nil
		},
	}
}

func TestParseGivesValuesSecretsAndWhatToShow(t *testing.T) {
	form := compile[shipment](t)
	parsed := parse(t, form, forms.Values{
		"from": {"2"}, "customer_id": {"007"}, "extras": {"gift-wrap", "gift-wrap"}, "at": {"2026-01-02T03:04"}, "note": {" "},
		"pin": {" 123"}, "label": {"", "sheet"}, "photos": {"small"}, "tenant_id": {"other"},
	}, shipmentEnv(t))
	equal(t, parsed, &forms.Parsed{
		Values: forms.Values{
			"from": {"2"}, "customer_id": {"7"}, "extras": {"gift-wrap"}, "urgent": {"false"},
			"at": {"2026-01-02T03:04:00+09:00[Asia/Tokyo]"}, "label": {"sheet"}, "photos": {"small"},
		},
		Secrets: forms.Values{"pin": {" 123"}},
		Shown: []forms.Shown{
			{Name: "from", Label: "From", Text: []string{"Porto"}},
			{Name: "customer_id", Label: "Customer", Text: []string{"Ada\ufffd"}},
			{Name: "extras", Label: "Extras", Text: []string{"Gift wrap"}, Messages: []message.Text{message.Label("Gift wrap")}},
			{Name: "urgent", Label: "Urgent", Text: []string{"No"}, Messages: []message.Text{message.New("No")}},
			{
				Name: "at", Label: "At", Text: []string{"2 Jan 2026, 03:04 JST"},
				Messages: []message.Text{message.Time(time.Date(2026, 1, 2, 3, 4, 0, 0, zone(t, "Asia/Tokyo")))},
			},
			{Name: "pin", Label: "Pin", Secret: true},
			{Name: "label", Label: "Label", Text: []string{"a.CSV"}, Files: []forms.FileInfo{staged["sheet"]}},
			{Name: "photos", Label: "Photos", Text: []string{"small.png"}, Files: []forms.FileInfo{staged["small"]}},
		},
		Files: []forms.FileInfo{staged["sheet"], staged["small"]},
	})

	built, err := form.Build(parsed.Values, parsed.Secrets, func(id string) (reflect.Value, error) {
		return reflect.ValueOf(upload{id}), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	got := built.Addr().Interface().(*shipment)
	equal(t, []string{got.Label.id, got.Photos[0].id, got.PIN}, []string{"sheet", "small", " 123"})
}

func TestParseReportsEveryFieldAtOnce(t *testing.T) {
	parsed, problems, err := compile[shipment](t).Parse(t.Context(), forms.Values{
		"from": {"1"}, "customer_id": {"8"}, "note": {"a", "b"}, "pin": {"123"}, "label": {"swept"}, "photos": {"small", "big"},
	}, shipmentEnv(t))
	if parsed != nil || err != nil {
		t.Fatalf("got %v, %v", parsed, err)
	}
	equal(t, message.Strings(problems), map[string]string{
		"from":        "must be one of the choices",
		"customer_id": "was not found",
		"note":        "takes only one value",
		"pin":         "must be at least 4 characters",
		"label":       "is no longer available: upload it again",
		"photos":      "must be at most 1 KB (big.png is not)",
	})
}

func TestAFailureOfTheEnvironmentIsNotAFieldError(t *testing.T) {
	down := errors.New("database is down")
	for name, breakEnv := range map[string]func(*forms.Env){
		"choices": func(e *forms.Env) {
			e.Choices = func(context.Context, *forms.Field, *forms.Others) ([]forms.Choice, error) { return nil, down }
		},
		"pick": func(e *forms.Env) {
			e.Pick = func(context.Context, *forms.Field, string, *forms.Others) (message.Text, bool, error) {
				return message.Text{}, false, down
			}
		},
		"file": func(e *forms.Env) {
			e.File = func(context.Context, *forms.Field, string) (forms.FileInfo, bool, error) {
				return forms.FileInfo{}, false, down
			}
		},
	} {
		env := shipmentEnv(t)
		breakEnv(&env)
		_, problems, err := compile[shipment](t).Parse(t.Context(), forms.Values{"from": {"2"}, "customer_id": {"7"}, "label": {"sheet"}}, env)
		if !errors.Is(err, down) || problems != nil {
			t.Errorf("%s: got %v, %v", name, problems, err)
		}
	}
}

func TestABrokenUserTypeIsAnError(t *testing.T) {
	for typed, want := range map[string]string{
		"panic": "UnmarshalText panicked", "sku-unwritable": "cannot write", "sku-unreadable": "that UnmarshalText reads",
	} {
		_, _, err := compileType(t, single[sku](``)).Parse(t.Context(), forms.Values{"v": {typed}}, forms.Env{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", typed, err, want)
		}
	}
}

func TestNoMessageHoldsASecret(t *testing.T) {
	const tag = `form:",secret"`
	for _, input := range []reflect.Type{single[sku](tag), single[[]sku](tag), single[int](tag), single[float64](tag), single[time.Time](tag), single[time.Duration](tag)} {
		form := compileType(t, input)
		for _, secret := range []string{"hunter2", "panic hunter2"} {
			typed := forms.Values{"v": {secret}}
			parsed, problems, parseErr := form.Parse(t.Context(), typed, forms.Env{})
			_, buildErr := form.Build(nil, typed, nil)
			if said := fmt.Sprint(problems, parseErr, buildErr, form.Typed(typed, nil)); parsed != nil || buildErr == nil || strings.Contains(said, "hunter2") {
				t.Errorf("%v: got %v, %s", input, parsed, said)
			}
		}
	}
}

func TestCheckFile(t *testing.T) {
	field := compileType(t, single[upload](`form:",size=10MB,accept=.tar.gz|image/*|text/csv"`)).Field("v")
	const wrongType = "must be of type .tar.gz or image or text/csv"
	equal(t, field.CheckFile("a.TAR.GZ", "", 10<<20).String(), "")
	equal(t, field.CheckFile("a", "image/png", 0).String(), "")
	equal(t, field.CheckFile("a", "Text/CSV; charset=utf-8", 1).String(), "")
	equal(t, field.CheckFile("a.png", "text/plain", 1).String(), wrongType)
	equal(t, field.CheckFile("a.tar.gz.exe", "imagery/png", 1).String(), wrongType)
	equal(t, field.CheckFile("a.png", "image/png", 10<<20+1).String(), "must be at most 10 MB")
}

func TestFormatSize(t *testing.T) {
	for bytes, want := range map[int64]string{
		0: "0 bytes", 1: "1 byte", 1023: "1,023 bytes", 1536: "1.5 KB", 1<<20 - 1: "1 MB", 10 << 20: "10 MB", 1 << 50: "1024 TB",
	} {
		equal(t, forms.FormatSize(bytes), want)
	}
}

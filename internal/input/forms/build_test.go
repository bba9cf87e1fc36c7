package forms_test

import (
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/message"
)

func TestBuildRefusesValuesOfAStructThatHasChanged(t *testing.T) {
	form := compileType(t, single[int8](`form:",required"`))
	for want, stored := range map[string]forms.Values{
		`"gone" is stored`: {"v": {"1"}, "gone": {"x"}},
		"it is required":   {},
		"takes one value":  {"v": {"1", "2"}},
		"does not fit":     {"v": {"300"}},
	} {
		if _, err := form.Build(stored, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", stored, err, want)
		}
	}
}

func TestBuildDoesNotValidateAgain(t *testing.T) {
	built, err := compileType(t, single[int](`form:",max=5"`)).Build(forms.Values{"v": {"6"}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, built.Field(0).Int(), 6)
}

func TestBuildKeepsTheClockReadingOfAZoneItDoesNotKnowOrDisagreesWith(t *testing.T) {
	for _, name := range []string{"Mars/Olympus", "Asia/Tokyo", ""} {
		built, err := compileType(t, single[time.Time](``)).Build(forms.Values{"v": {"2026-01-02T03:04:00+05:45[" + name + "]"}}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, built.Field(0).Interface().(time.Time).Format(time.RFC3339), "2026-01-02T03:04:00+05:45")
	}
}

func TestDefaultsAreAsAFormShowsThem(t *testing.T) {
	type input struct {
		Count  int       `default:"1 000"`
		On     bool      `default:"yes"`
		Off    bool      `default:"false"`
		Maybe  *bool     `default:"no"`
		Tags   []string  `default:"a|b"`
		From   warehouse `default:"2"`
		Opens  time.Time `default:"2026-01-01 00:00Z"`
		Since  time.Time `form:",date,min=today" default:"2001-02-03"`
		Absent string
	}
	equal(t, compile[input](t).Defaults(zone(t, "Asia/Tokyo")), forms.Values{
		"count": {"1000"}, "on": {"true"}, "maybe": {"false"}, "tags": {"a", "b"}, "from": {"2"},
		"opens": {"2026-01-01T09:00"}, "since": {"2001-02-03"},
	})
}

func TestTodayAndNowAreInTheUsersZone(t *testing.T) {
	type input struct {
		Day time.Time `form:",date,min=today" default:"today"`
		At  time.Time `form:",max=now" default:"now"`
	}
	synctest.Test(t, func(t *testing.T) { // the clock stands at 2000-01-01 00:00 UTC
		form, env := compile[input](t), forms.Env{Zone: zone(t, "America/New_York")}
		defaults := form.Defaults(env.Zone)
		equal(t, defaults, forms.Values{"day": {"1999-12-31"}, "at": {"1999-12-31T19:00"}})
		parse(t, form, defaults, env)

		least, most := form.Field("day").Bounds(env.Zone)
		equal(t, []string{least, most}, []string{"1999-12-31", ""})
		_, problems, _ := form.Parse(t.Context(), forms.Values{"day": {"1999-12-30"}, "at": {"1999-12-31T19:01"}}, env)
		equal(t, message.Strings(problems), map[string]string{"day": "must be 31 Dec 1999 or later", "at": "must be 31 Dec 1999, 19:00 EST or earlier"})
	})
}

func TestEncodeLeavesOutWhatWasNotGiven(t *testing.T) {
	type input struct {
		Count    int `form:",required"`
		Limit    int `form:",min=1"`
		Explicit *int
		Customer int       `form:",required,pick=customers"`
		Due      time.Time `form:",required,date"`
		Agreed   bool
		Sheet    upload
	}
	typed, err := compile[input](t).Encode(reflect.ValueOf(&input{Explicit: new(0), Sheet: upload{"id"}}), nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, typed, forms.Values{"count": {"0"}, "explicit": {"0"}})
}

func TestEncodeRefusesWhatWouldNotComeBack(t *testing.T) {
	type input struct {
		Lines   []string
		Numbers []*int
		Code    sku `form:",secret"`
	}
	for want, value := range map[string]any{
		"line break":         input{Lines: []string{"a\nb"}},
		"is nil":             input{Numbers: []*int{nil}},
		"MarshalText failed": input{Code: sku{"UNWRITABLE"}},
		"must be a":          audited{},
	} {
		if _, err := compile[input](t).Encode(reflect.ValueOf(value), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

package forms_test

import (
	"encoding/json"
	"flag"
	"math"
	"math/big"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestMain(m *testing.M) {
	// Set before flags are parsed, so that the command line can override them.
	if flag.Set("rapid.seed", "20260304") != nil || flag.Set("rapid.checks", "1000") != nil {
		panic("rapid's flags have changed")
	}
	os.Exit(m.Run())
}

type (
	status  string
	Numbers struct {
		Small    int8
		Large    int64 `form:",required"`
		Unsigned uint64
		Single   float32
		Double   float64
		Count    *int
		Counts   []uint16
		Flag     bool
		Maybe    *bool
		Wait     time.Duration
	}
	everything struct {
		Numbers
		Title      status
		Body       string `form:",long"`
		Password   string `form:",secret"`
		Tags       []string
		Price      decimal.Decimal `form:",required"`
		Prices     []*decimal.Decimal
		Day        time.Time `form:",date"`
		At         time.Time
		Key        uuid.UUID
		Code       *sku
		Speed      status `form:",choices=slow|fast"`
		From       warehouse
		CustomerID int64 `form:",pick=customers"`
	}
)

var zoneNames = []string{"UTC", "Europe/Paris", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Monrovia"}

func decimals() *rapid.Generator[decimal.Decimal] {
	return rapid.Custom(func(t *rapid.T) decimal.Decimal {
		coefficient, _ := new(big.Int).SetString(rapid.StringMatching(`-?[0-9]{1,100}`).Draw(t, "digits"), 10)
		return decimal.NewFromBigInt(coefficient, rapid.Int32Range(-forms.MaxNumberExponent, forms.MaxNumberExponent).Draw(t, "exponent"))
	})
}

// instant falls, half of the time, within an hour of a clock change.
func instant(t *rapid.T, location *time.Location) time.Time {
	at := time.Unix(rapid.Int64Range(-4e9, 4e9).Draw(t, "second"), 0).In(location)
	if change, _ := at.ZoneBounds(); !change.IsZero() && rapid.Bool().Draw(t, "near a change") {
		at = change
	}
	return at.Add(time.Duration(rapid.Int64Range(-60, 60).Draw(t, "minutes"))*time.Minute +
		time.Duration(rapid.Int64Range(0, 1e9).Draw(t, "nanoseconds")))
}

func drawEverything(t *rapid.T, location *time.Location) everything {
	line := rapid.StringMatching(`[\pL\pN\pP\pS]([^\x00\r\n]{0,20}[\pL\pN\pP\pS])?`)
	input := everything{
		Numbers:    rapid.Make[Numbers]().Draw(t, "numbers"),
		Title:      status(line.Draw(t, "title")),
		Body:       line.Draw(t, "first line") + "\n\n" + line.Draw(t, "last line"),
		Password:   rapid.StringMatching(`[^\x00\r]{0,20}`).Draw(t, "password"),
		Tags:       rapid.SliceOf(line).Draw(t, "tags"),
		Price:      decimals().Draw(t, "price"),
		Prices:     rapid.SliceOfN(rapid.Ptr(decimals(), false), 0, 3).Draw(t, "prices"),
		Day:        time.Date(1, 1, rapid.IntRange(1, 3_652_059).Draw(t, "day"), 0, 0, 0, 0, time.UTC),
		At:         instant(t, location),
		Key:        rapid.Make[uuid.UUID]().Draw(t, "key"),
		Code:       rapid.Ptr(rapid.Map(rapid.StringMatching(`[0-9]{0,5}`), func(code string) sku { return sku{code} }), true).Draw(t, "code"),
		Speed:      rapid.SampledFrom([]status{"", "slow", "fast"}).Draw(t, "speed"),
		From:       rapid.SampledFrom([]warehouse{0, 2}).Draw(t, "from"),
		CustomerID: rapid.SampledFrom([]int64{0, 7}).Draw(t, "customer"),
	}
	if rapid.Bool().Draw(t, "extremes") {
		input.Large = rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64}).Draw(t, "large")
		input.Unsigned, input.Wait, input.Single = math.MaxUint64, time.Duration(input.Large), math.MaxFloat32
		input.Double = rapid.SampledFrom([]float64{math.SmallestNonzeroFloat64, -math.MaxFloat64}).Draw(t, "double")
	}
	return input
}

var exactly = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b decimal.Decimal) bool { return a.Equal(b) && a.Exponent() == b.Exponent() }),
	cmp.Comparer(func(a, b time.Time) bool {
		return a.Equal(b) && a.String() == b.String() && a.Location().String() == b.Location().String()
	}),
}

func TestValuesReachAnotherProcessExactly(t *testing.T) {
	slowtest.Skip(t)
	web, worker, env := compile[everything](t), compile[everything](t), shipmentEnv(t)
	locations := []*time.Location{time.FixedZone("ship", -90*60)}
	for _, name := range zoneNames {
		locations = append(locations, zone(t, name))
	}
	rapid.Check(t, func(t *rapid.T) {
		env.Zone = locations[rapid.IntRange(0, len(locations)-1).Draw(t, "zone")]
		input := drawEverything(t, env.Zone)
		typed, err := web.Encode(reflect.ValueOf(input), env.Zone)
		if err != nil {
			t.Fatal(err)
		}
		parsed, problems, err := web.Parse(t.Context(), typed, env)
		if parsed == nil {
			t.Fatalf("Parse(%q) gave %v, %v", typed, problems, err)
		}

		var stored forms.Parsed
		if text, err := json.Marshal(parsed); err != nil || json.Unmarshal(text, &stored) != nil {
			t.Fatalf("%s does not pass through JSON: %v", text, err)
		}
		built, err := worker.Build(stored.Values, stored.Secrets, nil)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(input, built.Interface(), exactly); diff != "" {
			t.Fatalf("(-sent +built)\n%s", diff)
		}

		again, problems, err := web.Parse(t.Context(), web.Typed(stored.Values, env.Zone), env)
		if again == nil || !cmp.Equal(again.Values, parsed.Values) {
			t.Fatalf("shown and submitted again, %v gave %v, %v, %v", parsed.Values, again, problems, err)
		}
	})
}

func TestWhateverParseAcceptsCanBeBuilt(t *testing.T) {
	type input struct {
		Whole  int16
		Amount decimal.Decimal `form:",max=1e300"`
		Ratio  float64         `form:",min=-1"`
		Day    time.Time       `form:",date"`
		At     time.Time
		Wait   time.Duration
	}
	form := compile[input](t)
	texts := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+]?[0-9., ']{1,9}(e-?[0-9]{1,3})?[hms]?`),
		rapid.StringMatching(`[0-9]{4}-[01]?[0-9]-[0-3]?[0-9](T[0-2][0-9]:[0-6][0-9](Z|[-+][0-2][0-9])?)?`))
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		for _, field := range form.Fields {
			parsed, problems, err := form.Parse(t.Context(), forms.Values{field.Name: {text}}, forms.Env{})
			if err == nil && problems == nil {
				_, err = form.Build(parsed.Values, nil, nil)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

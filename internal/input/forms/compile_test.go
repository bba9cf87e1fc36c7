package forms_test

import (
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/forms"
)

type audited struct {
	Reason string `form:",required,max=200" help:"Shown to the customer."`
}

func TestCompileDescribesFields(t *testing.T) {
	type input struct {
		audited
		Note       string           `form:",long" label:"Internal note"`
		CustomerID uuid.UUID        `form:",pick=customers"`
		OrderIDs   []int64          `form:",pick=orders,items=5"`
		Amount     *decimal.Decimal `form:"refund,min=0.01,scale=2"`
		Due        time.Time        `form:",min=today,date"`
		Speed      string           `form:",choices=next-day|DHL"`
		From       warehouse
		Address    net.IP
		Photos     []upload `form:",size=1.5MB,accept=.PNG|image/*,storage=disk"`
		Cache      func()   `form:"-"`
	}
	const length = forms.DefaultTextLength
	want := []*forms.Field{
		{Name: "reason", Label: "Reason", Help: "Shown to the customer.", Kind: forms.Text, Required: true, MaxLength: 200, MaxItems: 1},
		{Name: "note", Label: "Internal note", Kind: forms.LongText, MaxLength: forms.DefaultLongTextLength, MaxItems: 1},
		{Name: "customer_id", Label: "Customer", Kind: forms.Pick, Pick: "customers", MaxLength: length, MaxItems: 1},
		{Name: "order_ids", Label: "Orders", Kind: forms.Pick, Pick: "orders", List: true, MaxLength: length, MaxItems: 5},
		{Name: "refund", Label: "Refund", Kind: forms.Decimal, Nullable: true, Min: "0.01", MaxLength: length, MaxItems: 1},
		{Name: "due", Label: "Due", Kind: forms.Date, Min: "today", MaxLength: length, MaxItems: 1},
		{Name: "speed", Label: "Speed", Kind: forms.Select, Choices: []forms.Choice{{Value: "next-day", Label: "Next day"}, {Value: "DHL", Label: "DHL"}}, MaxLength: length, MaxItems: 1},
		{Name: "from", Label: "From", Kind: forms.Select, Dynamic: true, MaxLength: length, MaxItems: 1},
		{Name: "address", Label: "Address", Kind: forms.Text, MaxLength: length, MaxItems: 1},
		{Name: "photos", Label: "Photos", Kind: forms.File, List: true, MaxSize: 1536 << 10, Accept: []string{".png", "image/*"}, Storage: "disk", MaxLength: length, MaxItems: forms.DefaultFileItems},
	}
	form := compile[input](t)
	if diff := cmp.Diff(want, form.Fields, cmpopts.IgnoreUnexported(forms.Field{}), cmpopts.IgnoreFields(forms.Field{}, "Type")); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	equal(t, form.Field("order_ids").Type.String(), "int64")
	equal(t, form.Field("refund").Type.String(), "decimal.Decimal")
	equal(t, form.Field("cache") == nil, true)
	equal(t, len(compile[struct{}](t).Fields), 0)
}

type writeOnly int

func (writeOnly) MarshalText() ([]byte, error) { return nil, nil }

func TestCompileRefusesAFaultyField(t *testing.T) {
	for _, c := range []struct {
		input reflect.Type
		fault string
	}{
		{single[string](`form:",mandatory"`), `unknown option "mandatory"`},
		{single[string](`form:",max=1,max=2"`), "given twice"},
		{single[string](`form:",max"`), "needs a value"},
		{single[string](`form:",required=no"`), "takes no value"},
		{single[string](`form:"secret"`), `write form:",secret"`},
		{single[string](`form:"max=3"`), `write form:",max=3"`},
		{single[string](`form:"_token"`), "reserved"},
		{single[string](`form:"a b"`), "must be a letter"},
		{single[string](`form:",min=5,max=2"`), "min 5 is more than max 2"},
		{single[int](`form:",min=10,max=9"`), "min 10 is more than max 9"},
		{single[int8](`form:",max=300"`), "must be at most 127"},
		{single[int](`form:",long"`), "option long"},
		{single[[]string](`form:",long"`), "option long"},
		{single[string](`form:",date"`), "option date"},
		{single[int](`form:",scale=2"`), "option scale"},
		{single[string](`form:",items=2"`), "option items"},
		{single[[]string](`form:",items=0"`), "at least 1"},
		{single[bool](`form:",max=1"`), "option max"},
		{single[string](`form:",size=1MB"`), "only to a file"},
		{single[upload](`form:",size=10"`), "a size such as"},
		{single[upload](`form:",accept=csv"`), "an extension such as"},
		{single[upload](`form:",secret"`), "option secret"},
		{single[float64](`form:",pick=orders"`), "option pick"},
		{single[string](`form:",choices=a|b,pick=orders"`), "combined with choices"},
		{single[string](`form:",secret,choices=a|b"`), "option secret"},
		{single[string](`form:",choices=a||b"`), "is empty"},
		{single[int](`form:",choices=1|01"`), "given twice"},
		{single[int](`form:",choices=1|two"`), `"two" must be a whole number`},
		{single[warehouse](`form:",choices=1"`), "choices of its own"},
		{single[int](`default:"many"`), `default "many"`},
		{single[int](`form:",max=5" default:"6"`), "must be at most 5"},
		{single[string](`form:",choices=a|b" default:"c"`), "one of the choices"},
		{single[time.Time](`default:"today"`), `default "today"`},
		{single[string](`form:",secret" default:"x"`), "a secret cannot"},
		{single[upload](`default:"x"`), "a file cannot"},
		{single[sku](`default:"panic"`), "panicked"},
		{single[map[string]int](``), "cannot be stored"},
		{single[func()](``), "cannot be stored"},
		{single[chan int](``), "cannot be stored"},
		{single[any](``), "cannot be stored"},
		{single[audited](``), "cannot be stored"},
		{single[[][]string](``), "cannot be stored"},
		{single[**int](``), "cannot be stored"},
		{single[[]byte](``), "cannot be stored"},
		{single[writeOnly](``), "needs both"},
	} {
		form, faults := forms.Compile(c.input, types)
		if form != nil || len(faults) != 1 || !strings.HasPrefix(faults[0].Error(), "field V: ") || !strings.Contains(faults[0].Error(), c.fault) {
			t.Errorf("%v: got %v, want one fault of V with %q", c.input, faults, c.fault)
		}
	}
}

func TestCompileReportsEveryFaultAtOnce(t *testing.T) {
	type Loop struct{ *Loop }
	type input struct {
		audited
		Loop
		Why    string         `form:"reason"`
		Lookup map[string]int `form:",odd"`
		hidden int
	}
	_, faults := forms.Compile(reflect.TypeOf(input{hidden: 1}), types)
	var fields []string
	for _, fault := range faults {
		field, _, _ := strings.Cut(fault.Error(), ":")
		fields = append(fields, field)
	}
	equal(t, fields, []string{"field Loop.Loop", "field Why", "field Lookup", "field Lookup", "field hidden"})
}

func TestCompileRefusesWhatIsNotAStructOfFields(t *testing.T) {
	for _, input := range []reflect.Type{nil, reflect.TypeFor[string](), reflect.TypeFor[*audited]()} {
		if _, faults := forms.Compile(input, types); len(faults) != 1 {
			t.Errorf("%v: got %v, want one fault", input, faults)
		}
	}
}

func TestHumanize(t *testing.T) {
	for name, want := range map[string]string{
		"archive-fraud": "Archive fraud", "placed_at": "Placed at", "PlacedAt": "Placed at", "orders.archive": "Orders archive",
		"sku": "SKU", "id": "ID", "image_url": "Image URL", "OrderIDs": "Order IDs", "URLPath": "URL path",
		"sms": "SMS", "EUR": "EUR", "état": "État", "line2": "Line2", "": "",
	} {
		equal(t, forms.Humanize(name), want)
	}
}

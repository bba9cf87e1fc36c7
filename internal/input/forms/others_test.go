package forms_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/input/forms"
)

type destination struct {
	Country   string
	Warehouse warehouse
}

type routing struct {
	Country string
	Weight  *int
	Key     string      `form:",secret"`
	To      destination `form:",group"`
}

// offerInput returns an Env whose one choice is the value of another input, read into a V.
func offerInput[V any](name string) forms.Env {
	return forms.Env{Choices: func(ctx context.Context, _ *forms.Field, others *forms.Others) ([]forms.Choice, error) {
		into := reflect.New(reflect.TypeFor[V]()).Elem()
		if !others.Load(ctx, name, into) {
			return nil, nil
		}
		return []forms.Choice{{Value: into.String()}}, nil
	}}
}

func TestChoicesReadAnInputOfTheirOwnGroupFirst(t *testing.T) {
	t.Parallel()
	form := compile[routing](t)
	typed := forms.Values{"country": {"1"}, "to.country": {"2"}, "to.warehouse": {"2"}}
	if got := parse(t, form, typed, offerInput[string]("country")).Values["to.warehouse"]; len(got) != 1 || got[0] != "2" {
		t.Errorf("the warehouse is %q", got)
	}
	typed["to.warehouse"] = []string{"1"}
	_, problems, err := form.Parse(t.Context(), typed, offerInput[string]("country"))
	if got := problems["to.warehouse"].String(); err != nil || !strings.Contains(got, "entered for Country") {
		t.Errorf("for the choice of the other country: %q, %v", got, err)
	}
}

func TestChoicesThatMisreadAnInputFailTheForm(t *testing.T) {
	t.Parallel()
	for want, env := range map[string]forms.Env{
		"the form has no such input":       offerInput[string]("county"),
		"it is a int, not a string":        offerInput[string]("weight"),
		"cannot depend on a secret":        offerInput[string]("key"),
		"its choices depend on themselves": offerInput[warehouse]("warehouse"),
	} {
		_, _, err := compile[routing](t).Parse(t.Context(), forms.Values{"to.warehouse": {"1"}}, env)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestOnlyAStructCanBeAGroupAndAFieldMayStillBeNamedSo(t *testing.T) {
	t.Parallel()
	_, errs := forms.Compile(reflect.TypeFor[struct {
		Team   string      `form:"group"`
		Name   string      `form:",group"`
		Nested routing     `form:",group"`
		Home   destination `form:",group,required"`
	}](), forms.Types{})
	want := []string{"Name: a group must be a struct", "Nested.To: a group cannot be within another", "Home: a group takes no other option"}
	if len(errs) != len(want) {
		t.Fatalf("the errors are %q", errs)
	}
	for i, err := range errs {
		if !strings.Contains(err.Error(), want[i]) {
			t.Errorf("the error is %q, want %q", err, want[i])
		}
	}
}

package forms

import (
	"reflect"
	"slices"
	"testing"
)

func TestWhatASheetAsksOfAForm(t *testing.T) {
	form, faults := Compile(reflect.TypeFor[struct {
		Code  string  `form:"code,required" aliases:"sku | item no"`
		Price float64 `form:"price,required,scale=2"`
	}](), Types{})
	if faults != nil {
		t.Fatal(faults)
	}
	if got := form.Field("code").Aliases; !slices.Equal(got, []string{"sku", "item no"}) {
		t.Errorf("the aliases are %q", got)
	}
	if places, limited := form.Field("price").Scale(); places != 2 || !limited {
		t.Errorf("the scale is %d, %t", places, limited)
	}
	part := form.Only(func(f *Field) bool { _, limited := f.Scale(); return limited })
	if _, problems, _ := part.Parse(t.Context(), nil, Env{}); len(problems) != 1 || problems["price"].IsZero() {
		t.Errorf("part of the form found %v", problems)
	}
}

func TestAnEmptyAliasIsAFault(t *testing.T) {
	_, faults := Compile(reflect.TypeFor[struct {
		Code string `aliases:"sku|"`
	}](), Types{})
	if len(faults) != 1 || faults[0].Error() != "field Code: an alias is empty" {
		t.Errorf("got %v", faults)
	}
}

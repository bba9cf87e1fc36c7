package dispatch_test

import (
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

func TestFreezingTakesWhatIsInScopeAndPermitted(t *testing.T) {
	t.Parallel()
	shared := newDesk(t, nil)
	everything := &matching.Match{}
	for _, c := range []struct {
		name           string
		choice         dispatch.Choice
		keys           string
		asked, refused int64
		description    string
	}{
		{"ticked", dispatch.Choice{Ticked: []string{"3", "1"}}, "1 3", 2, 0, "Chosen one by one"},
		{"refused, foreign and malformed", dispatch.Choice{Ticked: []string{"1", "5", "7", "x"}}, "1", 4, 1, "Chosen one by one"},
		{"all matching", dispatch.Choice{Match: everything}, "1 2 3 4 6", 6, 1, "All orders"},
		{"all but some", dispatch.Choice{Match: everything, Unticked: []string{"2", "5"}}, "1 3 4 6", 4, 0, "All orders, except 2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := shared.in(t)
			selection, err := d.freeze("later", c.choice)
			d.must(err)
			keys, err := (&runstore.KeyReader{SelectionID: selection.ID}).From(d.db, 0, 100)
			d.must(err)
			if strings.Join(keys, " ") != c.keys || selection.Total != int64(len(keys)) ||
				selection.Asked != c.asked || selection.Refused != c.refused || selection.Description != c.description {
				t.Errorf("froze %v as %+v", keys, selection)
			}
		})
	}
}

func TestAChoiceThatCannotRunIsRefused(t *testing.T) {
	t.Parallel()
	shared := newDesk(t, nil)
	for _, c := range []struct {
		name, action string
		choice       dispatch.Choice
		code         fault.Code
		says         string
	}{
		{"nothing ticked", "later", dispatch.Choice{}, fault.Invalid, "No orders are selected."},
		{"too many ticked", "later", dispatch.Choice{Ticked: make([]string, dispatch.MaxTicked+1)}, fault.TooLarge, "At most 100,000 orders"},
		{"out of scope", "later", dispatch.Choice{Ticked: []string{"7"}}, fault.Invalid, "None of the selected orders is available"},
		{"all refused", "later", dispatch.Choice{Ticked: []string{"5"}}, fault.Invalid, "Order 5: Order 5 has shipped."},
		{"too many for inline work", "now", dispatch.Choice{Match: &matching.Match{}}, fault.Invalid, "at most 4 orders at a time, and 5 are selected"},
		{
			"exact", "later", dispatch.Choice{Ticked: []string{"1", "5", "7"}, Exact: true}, fault.Invalid,
			"name 3 orders, of which 1 could not be found and 1 is not permitted (Order 5: Order 5 has shipped.); to run on the rest",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := shared.in(t).freeze(c.action, c.choice)
			wantFault(t, err, c.code, c.says)
		})
	}
}

func TestAFrozenSelectionServesOnlyItsOwnFormAndDoesNotGrow(t *testing.T) {
	t.Parallel()
	d := newDesk(t, nil)
	selection, err := d.freeze("later", dispatch.Choice{Match: &matching.Match{}})
	d.must(err)
	d.exec("INSERT INTO orders VALUES (8, 1, false)")
	form := call("later")
	form.Choice, form.Token = nil, selection.ID

	otherActor, otherAction := form, form
	otherActor.Subject.ActorID, otherAction.Subject.Action = cy, "now"
	for _, s := range []dispatch.Submission{otherActor, otherAction} {
		_, err := d.Submit(t.Context(), s)
		wantFault(t, err, fault.Gone, "This form has expired.")
	}
	receipt := d.submit(form)
	if run := d.perform(receipt.Run.ID); run.Succeeded != 5 || receipt.LeftOut != 1 {
		t.Errorf("%d succeeded and %d were left out", run.Succeeded, receipt.LeftOut)
	}
	d.wantStored(1, 0, 1, 5)
}

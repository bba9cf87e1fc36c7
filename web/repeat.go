package web

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file is a form's Repeat.

// datesPart is the input of Repeat that is no part of a rule.
const datesPart = "dates"

// repeatInputs names them all.
func repeatInputs() (names []string) {
	for _, part := range []string{
		recurrence.KindPart, recurrence.AtPart, recurrence.WeekdayPart, recurrence.DayPart, recurrence.LinePart, recurrence.ZonePart, datesPart,
	} {
		names = append(names, service.RepeatPrefix+part)
	}
	return names
}

func typedPart(values forms.Values, part string) string {
	return strings.TrimSpace(url.Values(values).Get(service.RepeatPrefix + part))
}

func asksToRepeat(values forms.Values) bool { return typedPart(values, recurrence.KindPart) != "" }

// readRepeating reads the inputs that the chosen kind of rule uses.
func readRepeating(values forms.Values) service.Repeating {
	number := func(part string) int {
		n, err := strconv.Atoi(typedPart(values, part))
		if err != nil {
			return -1 // No rule takes it.
		}
		return n
	}
	rule := recurrence.Rule{
		Kind: recurrence.Kind(typedPart(values, recurrence.KindPart)),
		At:   typedPart(values, recurrence.AtPart), Zone: typedPart(values, recurrence.ZonePart),
	}
	switch rule.Kind {
	case recurrence.Weekly:
		rule.Weekday = time.Weekday(number(recurrence.WeekdayPart))
	case recurrence.Monthly:
		rule.Day = number(recurrence.DayPart)
	case recurrence.Cron:
		rule.At, rule.Line = "", typedPart(values, recurrence.LinePart)
	}
	return service.Repeating{Rule: rule, MoveDates: typedPart(values, datesPart) == "move"}
}

// makeSchedule takes the place of submit for a form that is to repeat.
func (a *actionRequest) makeSchedule(values forms.Values) error {
	schedule, err := a.form.Repeat(submissionOf(values), readRepeating(values))
	switch {
	case errors.Is(err, service.ErrTokenUsed):
		return a.showChangedEntries(values)
	case fault.Is(err, fault.Forbidden):
		return err
	case err != nil:
		return a.showAgain(values, err)
	}
	if a.form.Action.Placement == catalog.InBulk {
		a.sessions.Put(a.ctx, usedSelectionKey, selectionName(a.form.View))
	}
	a.forgetReplies()
	a.flash("good", a.lang.Say("The schedule is saved. Nothing has been run now."))
	return a.redirect(a.scheduleURL(schedule.ID))
}

// repeat returns the form's Repeat, or nil if it has none.
func (f *formPage) repeat() (*ui.Repeat, error) {
	offer, err := f.form.RepeatOffer()
	if offer == nil || err != nil {
		return nil, err
	}
	lang := f.lang
	if offer.NeedsFilter {
		note := lang.Say("A schedule selects its records anew each time. To repeat this, go back to the list, filter it, and select all matching.")
		return &ui.Repeat{Note: note}, nil
	}
	repeat := &ui.Repeat{Open: asksToRepeat(f.values) || f.IsEmpty(), Note: lang.Say("Nothing runs now. Each run has your permissions as they are then.")}
	if f.Selection != nil {
		repeat.Note = lang.Say("Nothing runs now. Each run takes the records that match then, and has your permissions as they are then.")
	}
	// add appends a menu or, with no choices, a box for text.
	add := func(part, kinds, initial string, field ui.Field, choices ...forms.Choice) {
		field.Name, field.Plain = service.RepeatPrefix+part, true
		field.Value = storable.Clean(cmp.Or(typedPart(f.values, part), initial), forms.DefaultTextLength)
		field.Problem = problemSentence(lang, field.Label, f.problems[field.Name])
		field.Type, field.Short = cmp.Or(field.Type, "text"), true
		if len(choices) > 0 {
			field.Control, field.Options = ui.Menu, options(choices, []string{field.Value})
		}
		repeat.Fields = append(repeat.Fields, ui.RepeatField{Field: field, Kinds: kinds})
	}
	const byTime, byAny = "daily weekly monthly", "daily weekly monthly cron"
	howOften := []forms.Choice{
		{Label: lang.Say("Does not repeat")},
		{Value: string(recurrence.Daily), Label: lang.Say("Daily")},
		{Value: string(recurrence.Weekly), Label: lang.Say("Weekly")},
		{Value: string(recurrence.Monthly), Label: lang.Say("Monthly")},
		{Value: string(recurrence.Cron), Label: lang.Say("By a cron line")},
	}
	if f.IsEmpty() {
		howOften = howOften[1:]
	}
	add(recurrence.KindPart, "", howOften[0].Value, ui.Field{Label: lang.Say("How often")}, howOften...)
	add(recurrence.WeekdayPart, "weekly", "1", ui.Field{Label: lang.Say("Day of the week")}, f.weekdays()...)
	add(recurrence.DayPart, "monthly", "1", ui.Field{
		Label: lang.Say("Day of the month"), InputMode: "numeric", Help: lang.Say("In a month that is too short for it, the last day is taken."),
	})
	add(recurrence.AtPart, byTime, "06:00", ui.Field{Label: lang.Say("Time of day"), Type: "time"})
	add(recurrence.LinePart, "cron", "", ui.Field{
		Label: lang.Say("Cron line"), Help: lang.Say("Minute, hour, day of the month, month and day of the week. “30 6 * * 1-5” is 06:30 from Monday to Friday."),
	})
	add(recurrence.ZonePart, byAny, f.form.Actor.Zone.String(), ui.Field{Label: lang.Say("Time zone")})
	if offer.HasDates {
		add(datesPart, byAny, "keep", ui.Field{
			Label: lang.Say("Dates in this form and its filters"),
			Help:  lang.Say("A date that moves keeps its distance from today: yesterday is always the day before the run."),
		}, forms.Choice{Value: "keep", Label: lang.Say("Stay as entered")}, forms.Choice{Value: "move", Label: lang.Say("Move with each run")})
	}
	return repeat, nil
}

// weekdays lists them from Monday.
func (p place) weekdays() (choices []forms.Choice) {
	for i := range 7 {
		day := (time.Monday + time.Weekday(i)) % 7
		choices = append(choices, forms.Choice{Value: strconv.Itoa(int(day)), Label: p.lang.Label(day.String())})
	}
	return choices
}

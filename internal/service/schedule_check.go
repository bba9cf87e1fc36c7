package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// This file checks declared schedules at start-up, as far as that takes no database and no clock.

var scheduleName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,99}$`)

// CheckSchedules lists every fault of the declared schedules, each with the field of rundesk.Schedule that has it.
func CheckSchedules(declared *catalog.Catalog, all []DeclaredSchedule) error {
	var problems []error
	for i, d := range all {
		faults := d.faults(declared)
		if slices.ContainsFunc(all[:i], func(earlier DeclaredSchedule) bool { return earlier.Name == d.Name }) {
			faults = append(faults, "Name is that of another schedule")
		}
		for _, text := range faults {
			problems = append(problems, fmt.Errorf("Config.Schedules[%d] (%q): %s", i, d.Name, text))
		}
	}
	return errors.Join(problems...)
}

// candidates lists the places of the action that a schedule names, as a call with no record would find them.
func (d DeclaredSchedule) candidates(declared *catalog.Catalog) (found []catalog.PlacedAction) {
	named := d.Call.Named
	for placed := range declared.Actions() {
		inPortal := placed.Portal.HasTenants() == (named.Tenant != "") && (named.Portal == "" || named.Portal == placed.Portal.Name)
		if inPortal && placed.Resource.Name+"."+placed.Action.Name == named.Name && placed.Action.Placement != catalog.OnRecord {
			found = append(found, placed)
		}
	}
	return found
}

func (d DeclaredSchedule) faults(declared *catalog.Catalog) (faults []string) {
	named := d.Call.Named
	if !scheduleName.MatchString(d.Name) {
		faults = append(faults, "Name must be 1 to 100 lower-case letters, digits, dots, dashes and underscores")
	}
	_, err := d.Rule.Compile()
	if problem, ok := errors.AsType[*recurrence.Problem](err); ok {
		field := map[string]string{
			recurrence.ZonePart: "Zone", recurrence.KindPart: "When", recurrence.AtPart: "the time of When", recurrence.LinePart: "the cron line of When",
		}[problem.Part]
		faults = append(faults, cmp.Or(field, "the day of When")+" "+problem.Text.String())
	}
	if named.As == "" {
		faults = append(faults, "Call.As is required: it is whose rights each run has")
	}
	if len(d.Call.Tags) > dispatch.MaxTags || slices.ContainsFunc(d.Call.Tags, func(tag string) bool { return dispatch.CheckTag(tag) != nil }) {
		faults = append(faults, fmt.Sprintf("Call.Tags can be at most %d, each of 1 to %d characters on one line", dispatch.MaxTags, dispatch.MaxTagLength))
	}
	candidates := d.candidates(declared)
	if len(candidates) == 0 {
		portal := "without tenants, as Call.Tenant is empty"
		if named.Tenant != "" {
			portal = "with tenants, as Call.Tenant is set"
		}
		return append(faults, fmt.Sprintf("Call.Action %q is no bulk or resource action of a portal %s, and that Call.Portal allows", named.Name, portal))
	}
	// Which portal serves depends on the owner's rights, so one that fits is enough.
	if slices.ContainsFunc(candidates, func(placed catalog.PlacedAction) bool { return d.faultsIn(placed) == nil }) {
		return faults
	}
	return append(faults, d.faultsIn(candidates[0])...)
}

func (d DeclaredSchedule) faultsIn(placed catalog.PlacedAction) (faults []string) {
	named, choice, isBulk := d.Call.Named, d.Call.Choice, placed.Action.Placement == catalog.InBulk
	if !canRecur(placed.Action) {
		return []string{fmt.Sprintf("Call.Action %q cannot recur: it creates or attaches one record, or needs a file or a secret", named.Name)}
	}
	if parent, key, _ := strings.Cut(named.Parent, "/"); named.Parent != "" && (placed.Resource.Parent(parent) == nil || key == "") {
		faults = append(faults, fmt.Sprintf("Call.Parent %q must be a parent of %s and a key, with a slash between them", named.Parent, placed.Resource.Name))
	}
	switch {
	case isBulk && choice == nil:
		faults = append(faults, "Call.All, a search or a filter is required for a bulk action")
	case !isBulk && choice != nil:
		faults = append(faults, "Call.All, a search and filters cannot be set: the action has no targets")
	case isBulk:
		faults = append(faults, matchFaults(placed.Resource, choice.Match)...)
	}
	return append(faults, inputFaults(placed.Action, d.Call.Input)...)
}

func matchFaults(resource *catalog.Resource, match matching.Match) (faults []string) {
	switch search := match.Words + match.Phrase; {
	case match.Words != "" && match.Phrase != "":
		faults = append(faults, "Call.Words and Call.Search cannot both be set")
	case search != "" && len(resource.Search) == 0:
		faults = append(faults, "Call.Words and Call.Search cannot be set: "+resource.Name+" has no Search")
	}
	for _, parameter := range slices.Sorted(maps.Keys(match.Filters)) {
		at := slices.IndexFunc(resource.Filters, func(f *catalog.Filter) bool { return slices.Contains(f.Parameters(), parameter) })
		if at < 0 {
			faults = append(faults, fmt.Sprintf("Call.Filters has %q, which is no filter of %s", parameter, resource.Name))
			continue
		}
		filter := resource.Filters[at]
		for _, value := range match.Filters[parameter] {
			isChoice := slices.ContainsFunc(filter.Choices, func(choice forms.Choice) bool { return choice.Value == value })
			badChoice := parameter == filter.Name && len(filter.Choices) > 0 && !isChoice
			if badChoice || isRange(resource, parameter) && isBadMovingDate(value) {
				faults = append(faults, fmt.Sprintf("Call.Filters has %q for %s, which that filter does not take", value, parameter))
			}
		}
	}
	return faults
}

// isBadMovingDate reports whether text sets out to be a date that moves, and is none.
func isBadMovingDate(text string) bool {
	return strings.HasPrefix(text, "today") && recurrence.ResolveDates(text, time.Time{}) == text
}

func inputFaults(action *catalog.Action, input forms.Values) (faults []string) {
	for _, name := range slices.Sorted(maps.Keys(input)) {
		switch field := action.Form.Field(name); {
		case field == nil:
			faults = append(faults, fmt.Sprintf("Call.Input has %q, which is no input of the action", name))
		case !isStorable(field):
			faults = append(faults, fmt.Sprintf("Call.Input has %q, but a schedule keeps no secret and no file", name))
		case holdsDate(field) && slices.ContainsFunc(input[name], isBadMovingDate):
			faults = append(faults, fmt.Sprintf("Call.Input has a date for %q that is not written as today, today-30 or today+1", name))
		}
	}
	// These are the inputs that are right or wrong whatever the day and the records, and those that nothing fills in.
	decidable := action.Form.Only(func(field *forms.Field) bool {
		if _, given := input[field.Name]; given {
			return isStorable(field) && !field.Dynamic && field.Kind != forms.Pick && !holdsDate(field)
		}
		return field.Required && !field.HasDefault() && action.Work.Input.Defaults == nil && field.Kind != forms.Pick && !field.Dynamic
	})
	_, problems, err := decidable.Parse(context.Background(), input, forms.Env{})
	if err != nil {
		faults = append(faults, "Call.Input cannot be read: "+err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		faults = append(faults, fmt.Sprintf("Call.Input: %s %s", name, problems[name]))
	}
	return faults
}

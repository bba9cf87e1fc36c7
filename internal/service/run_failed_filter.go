package service

import (
	"maps"
	"strings"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// FailedFilter is a filter that every list with keys has. It takes the records on which a run did not succeed.
// Its value is the run's id, to which a dot and a group's id may be added.
const FailedFilter = "_failed"

// FailedValue is the value of FailedFilter for one group of the run's failures or, with "", for all.
func (r *Run) FailedValue(groupID string) string { return strings.TrimSuffix(r.ID+"."+groupID, ".") }

// FailuresView opens the list on which the caller can select the run's failures, or returns nil if there is none.
func (r *Run) FailuresView() *catalog.View {
	c := r.caller
	view, refusal := c.Open(r.Resource)
	if refusal != nil || r.checkFailuresOn(view) != nil {
		return nil
	}
	return view
}

// checkFailuresOn refuses to take the run's failures for records of a view.
func (r *Run) checkFailuresOn(view *catalog.View) error {
	if !r.May.ReadRecords {
		return errPrivateRecords
	}
	own := r.caller.service.Catalog.Portal(r.Portal).Resource(r.Resource)
	if own == nil || !own.SameTable(view.Resource) || !view.Resource.Table.HasKey() || !kinds.Of(r.Kind).TargetsAreRecords {
		return fault.New(fault.BadRequest, "The targets of that run were not %s.", message.Label(view.Resource.Nouns))
	}
	return nil
}

// FailedIn returns the run and the group that a value of FailedFilter names.
func (rs Records) FailedIn(value string) (run *Run, groupID string, err error) {
	runID, groupID, hasGroup := strings.Cut(value, ".")
	if hasGroup {
		parsed, err := uuid.Parse(groupID)
		if err != nil {
			return nil, "", fault.New(fault.BadRequest, "This link to a list of failures is not valid.")
		}
		groupID = parsed.String()
	}
	if run, err = rs.caller.Runs().Get(runID); err != nil {
		return nil, "", err
	}
	return run, groupID, run.checkFailuresOn(rs.view)
}

// resolveFailed turns a match's FailedFilter, if it has one, into the keys that it stands for.
func (rs Records) resolveFailed(match matching.Match) (matching.Match, error) {
	values, given := match.Filters[FailedFilter]
	if !given {
		return match, nil
	}
	if len(values) != 1 {
		return match, fault.New(fault.BadRequest, "The filter %q takes one run.", FailedFilter)
	}
	run, groupID, err := rs.FailedIn(values[0])
	if err != nil {
		return match, err
	}
	title := message.Title(run.ActionLabel, run.Total, run.Noun, run.Nouns)
	description := message.New("the failures of “%s”", title)
	if groupID != "" {
		description = message.New("some of the failures of “%s”", title)
	}
	match.Filters = maps.Clone(match.Filters)
	delete(match.Filters, FailedFilter)
	match.Among = &matching.Among{Keys: runstore.FailedKeys(run.ID, groupID), Description: description}
	return match, nil
}

// resolveChoice is resolveFailed for the match of a choice. choice may be nil.
func (f *Form) resolveChoice(choice *Choice) (*Choice, error) {
	if choice == nil || choice.Match == nil {
		return choice, nil
	}
	match, err := f.caller.Records(f.View).resolveFailed(*choice.Match)
	resolved := *choice
	resolved.Match = &match
	return &resolved, err
}

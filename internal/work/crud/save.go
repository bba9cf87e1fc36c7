package crud

import (
	"reflect"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file saves a form: its own record and the related ones, in the order that their links need.

// Create fills a new record from the struct that input points to, calls prepare, and inserts it with its related records.
func (w Writer) Create(input, record any, prepare func() error) error {
	return w.save(input, nil, record, prepare)
}

// Update is Create for a record that exists and is locked. It writes only the columns that come to differ.
func (w Writer) Update(input, record any, prepare func() error) error {
	// Read again, since a copy would share its maps and pointers.
	before, err := w.View.Find(w.Own, w.table().Key(record))
	if err != nil {
		return err
	}
	return w.save(input, before, record, prepare)
}

// change is one record that a form writes. before is nil if it is new.
type change struct {
	Writer
	before, record any
}

func (w Writer) save(input, before, record any, prepare func() error) error {
	own := change{w, before, record}
	related, err := w.relatedChanges()
	if err != nil {
		return err
	}
	all := append(slices.Clone(related), own)
	for _, c := range all {
		if err := c.fill(input); err != nil {
			return err
		}
	}
	if err := prepare(); err != nil {
		return err
	}
	if err := own.writeWith(related); err != nil {
		return err
	}
	// Only now, since the scope of either record may go through the other.
	for _, c := range slices.Backward(all) {
		if err := c.checkInScope(c.record); err != nil {
			return err
		}
	}
	return nil
}

// relatedChanges begins a change for each related record that has had an input touched, or that must be made.
// All are read before any is written, so that what a trigger does to one meanwhile is not taken for a difference.
func (w Writer) relatedChanges() (changes []change, err error) {
	for _, found := range w.Related {
		c := change{Writer: w, record: found.Record}
		c.View, c.related = found.View, found.Related
		isTouched := func(input boundInput) bool { return !w.Untouched[input.Name] && !w.Action.Form.IsHidden(input.Name) }
		if !found.Required && !slices.ContainsFunc(c.inputs(), isTouched) {
			continue
		}
		if found.Record == nil {
			c.record = reflect.New(found.Resource.Model).Interface()
		} else if c.before, err = c.View.Find(w.Own, c.table().Key(found.Record)); err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func (c change) fill(input any) error {
	if err := c.copyInput(input, c.record); err != nil || c.before != nil {
		return err
	}
	return c.FillImplied(c.record)
}

func (c change) write() error {
	if c.before == nil {
		return c.insert(c.record)
	}
	return c.update(c.before, c.record)
}

// writeWith writes the records that this one refers to, then this one, then those that refer back to it.
func (c change) writeWith(related []change) error {
	for _, other := range related {
		if other.related.RefersBack {
			continue
		}
		if err := c.checkLinkIsKept(other); err != nil {
			return err
		}
		if err := other.write(); err != nil {
			return err
		}
		if other.before == nil {
			if err := c.link(other.related, other); err != nil {
				return err
			}
		}
	}
	if err := c.write(); err != nil {
		return err
	}
	for _, other := range related {
		if !other.related.RefersBack {
			continue
		}
		if other.before == nil {
			if err := other.link(other.related, c); err != nil {
				return err
			}
		}
		if err := other.write(); err != nil {
			return err
		}
	}
	return nil
}

// link makes the record refer to another, which has been written and so has its key.
func (c change) link(related *catalog.Related, to change) error {
	return c.setKey(c.record, related.Columns, to.table(), to.table().Key(to.record))
}

// checkLinkIsKept refuses a form that changes both a related record and which record that is: its values could be meant for either.
func (c change) checkLinkIsKept(other change) error {
	var was []string
	if other.before != nil {
		was = []string{other.table().Key(other.before)}
	}
	is, err := relatedKeys(c.Own, c.View.Resource, c.record, other.related)
	if err != nil || slices.Equal(is, was) {
		return err
	}
	noun, title := message.Label(other.View.Resource.Noun), message.Label(other.related.Group.Label)
	return &fault.Error{
		Code:    fault.Invalid,
		Message: message.New("Nothing was saved. Either choose which %s it is, or change the values under “%s”, but not both at once.", noun, title),
		Fields:  c.atInputs(other.related.Columns, message.New("cannot be changed together with the values under “%s”", title)),
	}
}

package catalog

import "github.com/rundesk/rundesk/internal/input/forms"

// Binding says where the built-in create or edit writes an input.
type Binding struct {
	// Related is nil for the action's own record.
	Related *Related
	Columns []string
	// Picked is set if the input names a record of that resource, and Columns hold the parts of its key.
	Picked *Resource
}

// Related is a record of another resource, which a group of a form's inputs creates or edits.
type Related struct {
	Group    *forms.Group
	Resource *Resource
	// Columns join the two. They are in the action's own record, or in the related one if that RefersBack.
	Columns    []string
	RefersBack bool
	// Required is set if a new record cannot be stored without it.
	Required bool
	// Create and Update are the resource's own built-in actions, whose rules apply. One may be nil.
	Create, Update *Action
}

// RelatedRecord is a Related as one actor finds it for one record.
type RelatedRecord struct {
	*Related
	View *View
	// Record is nil if there is none yet.
	Record any
}

// RelatedOf returns the related record whose group an input is in, or nil.
func (a *Action) RelatedOf(input *forms.Field) *Related {
	return find(a.Related, func(related *Related) bool { return related.Group == input.Group })
}

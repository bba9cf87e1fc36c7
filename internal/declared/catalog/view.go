package catalog

import (
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// View is a resource as one actor may see it.
type View struct {
	Actor    Actor
	Portal   *Portal
	Resource *Resource
	// Parent is set if the view holds only one parent's records, as at /customers/7/orders.
	Parent *ParentRecord
	// outside, if set, is a parent whose records the view leaves out.
	outside *ParentRecord
}

// ParentRecord is the record that a nested view is under.
type ParentRecord struct {
	*Parent
	Key   string
	Title string
}

// View opens a resource for an actor, or returns a fault if there is no such resource or the actor may not open it.
func (p *Portal) View(actor Actor, resourceName string) (*View, error) {
	resource := p.Resource(resourceName)
	switch {
	case resource == nil:
		return nil, fault.New(fault.NotFound, "There is no such page.")
	case !p.Admits(actor), resource.Policy.Allow != nil && !Allows(resource.Policy.Allow, actor):
		return nil, fault.New(fault.Forbidden, "%s does not have access to %s.", actor.Name, message.Label(resource.Nouns))
	}
	return &View{Actor: actor, Portal: p, Resource: resource}, nil
}

// UnderParent narrows the view to the records of one parent, given by its resource and key. The actor must be able to see
// the parent.
func (v *View) UnderParent(db *gorm.DB, parentName, key string) (*View, error) {
	parent := v.Resource.Parent(parentName)
	if parent == nil || !v.CanNest(parent) {
		return nil, fault.New(fault.NotFound, "There is no such page.")
	}
	parentView, err := v.OpenResource(parentName)
	if err != nil {
		return nil, err
	}
	record, err := parentView.Find(db, key)
	if err != nil {
		return nil, err
	}
	resource := parentView.Resource
	nested := *v
	nested.Parent = &ParentRecord{Parent: parent, Key: resource.Table.Key(record), Title: resource.Title(record)}
	return &nested, nil
}

// Unattached returns the records that a view under a many-to-many parent does not have.
func (v *View) Unattached() *View {
	return &View{Actor: v.Actor, Portal: v.Portal, Resource: v.Resource, outside: v.Parent}
}

// CanNest reports whether the actor may know which records are under which of a parent's.
func (v *View) CanNest(parent *Parent) bool {
	if parent.Through == "" {
		return !v.hidesAny(parent.Columns())
	}
	join, refusal := v.OpenResource(parent.Through)
	if refusal != nil {
		return false
	}
	toParent, toRecord := join.Resource.JoinSides(parent.Resource, v.Resource.Name)
	return join.CanNest(toParent) && !join.hidesAny(toRecord.Columns)
}

// Offers reports whether an action makes sense where the view is. Under a many-to-many parent, records are attached and not created.
func (v *View) Offers(action *Action) bool {
	if v.Parent != nil && v.Parent.Through != "" {
		return !action.Work.Creates
	}
	return !action.Work.Joins
}

// OpenResource opens another resource of the portal for the same actor.
func (v *View) OpenResource(resourceName string) (*View, error) {
	return v.Portal.View(v.Actor, resourceName)
}

// Records returns the resource's records that the actor may reach.
func (v *View) Records(db *gorm.DB) records.Query { return v.Restrict(v.Resource.Table.All(db)) }

// Restrict narrows a set of the resource's records to what the actor may reach.
func (v *View) Restrict(set records.Query) records.Query {
	query := ApplyScopes(set, v.Actor, v.Resource.Policy.Scopes...)
	if v.outside != nil {
		return query.Narrow(func(db *gorm.DB) (clause.Expr, error) {
			attached, err := v.RelatedTo(db, v.outside.Parent, []string{v.outside.Key})
			return gorm.Expr("NOT ( ? )", attached), err
		})
	}
	if v.Parent == nil {
		return query
	}
	return query.Narrow(func(db *gorm.DB) (clause.Expr, error) {
		return v.RelatedTo(db, v.Parent.Parent, []string{v.Parent.Key})
	})
}

// RelatedTo is the condition that a record is listed under one of the records of a parent with some keys. In a
// many-to-many relation, only those rows of the join table count that the actor may reach.
func (v *View) RelatedTo(db *gorm.DB, parent *Parent, keys []string) (clause.Expr, error) {
	table := v.Resource.Table
	if parent.Through == "" {
		parentTable := v.Portal.Resource(parent.Resource).Table
		conditions := make([]clause.Expr, len(keys))
		for i, key := range keys {
			conditions[i] = table.Holds(parent.Columns(), parentTable, key)
		}
		return records.AnyOf(conditions), nil
	}
	join, err := v.OpenResource(parent.Through)
	if err != nil {
		return clause.Expr{}, err
	}
	toParent, toRecord := join.Resource.JoinSides(parent.Resource, v.Resource.Name)
	ofParents, err := join.RelatedTo(db, toParent, keys)
	if err != nil {
		return clause.Expr{}, err
	}
	return table.All(db).HeldIn(join.Records(db).Where(ofParents), toRecord.Columns)
}

// Find returns the view's record with a key. One out of scope gives the same fault as one that does not exist.
func (v *View) Find(db *gorm.DB, key string) (any, error) {
	record, err := v.Records(db).Find(key)
	if err == nil && record == nil {
		err = fault.New(fault.NotFound, "The %s does not exist, or is not available to you.", message.Label(v.Resource.Noun))
	}
	return record, err
}

// Scoped returns a query of the records that the actor may reach in a resource of the portal, for an
// application's code. If the actor cannot open that resource, the query fails when it is run.
func (v *View) Scoped(db *gorm.DB, resourceName string) *gorm.DB {
	if resourceName == v.Resource.Name {
		return v.Records(db).DB()
	}
	other, err := v.OpenResource(resourceName)
	if err != nil {
		refused := db.Session(&gorm.Session{NewDB: true})
		// Not wrapped, or staff would be shown a message that was written for a page.
		_ = refused.AddError(fmt.Errorf("the actor cannot open the resource %q: %s", resourceName, err.Error()))
		return refused
	}
	return other.Records(db).DB()
}

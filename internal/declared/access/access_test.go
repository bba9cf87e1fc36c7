package access_test

import (
	"context"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

type Order struct{ ID, TenantID int64 }

type refund struct{ Goodwill bool }

// directory has each user, named for their role, in the tenant 1 alone.
type directory struct{}

func (directory) Actor(_ context.Context, _ *gorm.DB, id, tenantID string) (catalog.Actor, error) {
	if id == "gone" || tenantID == "2" {
		return catalog.Actor{}, fault.New(fault.Forbidden, "No such member.")
	}
	return actor(id, tenantID), nil
}

func actor(role, tenantID string) catalog.Actor {
	return catalog.Actor{ID: role, Name: role, Roles: []string{role}, TenantID: tenantID}
}

func newAuthorizer(t *testing.T, approval *ix.Approval) *access.Authorizer {
	t.Helper()
	work := ix.Execute(func(context.Context, *ix.Run[refund], *Order) (ix.Result, error) { return ix.Result{}, nil })
	orders := func(allow func(ix.Actor) bool) ix.Resource[Order] {
		return ix.Resource[Order]{
			Name: "orders", Columns: []ix.Column[Order]{{Name: "id"}},
			Policy: ix.Policy{Name: "tenant", Scope: ix.InTenant("tenant_id"), Allow: ix.Roles("clerk", "manager", "viewer")},
			Record: []ix.Action[Order]{{Name: "refund", Allow: allow, Do: work}},
			Bulk: []ix.Action[Order]{
				{Name: "refund", Allow: allow, Approval: approval, Do: work},
				{Name: "broken", Allow: func(ix.Actor) bool { panic("a fault in the rule") }, Do: work},
			},
		}
	}
	var portals []*catalog.Portal
	for _, declared := range []ix.Portal{
		{Name: "desk", Path: "/desk/{tenant}", Allow: ix.Members, Resources: []ix.Registration{orders(ix.Roles("clerk"))}},
		{Name: "office", Path: "/office/{tenant}", Allow: ix.Roles("manager"), Resources: []ix.Registration{orders(ix.Roles("manager"))}},
	} {
		portal := &catalog.Portal{}
		declared.Erase(portal)
		portals = append(portals, portal)
	}
	built, err := compile.Build(portals, compile.Rules{Namer: schema.NamingStrategy{}, Icons: ui.Icons()})
	if err != nil {
		t.Fatal(err)
	}
	return &access.Authorizer{Catalog: built, Directory: directory{}}
}

func clerksRefund() access.Subject {
	return access.Subject{
		ActorID: "clerk", TenantID: "1", Portal: "desk", Resource: "orders", Policy: "tenant", Action: "refund", Placement: catalog.InBulk,
	}
}

func TestAuthorizeRefusesWhateverNoLongerHolds(t *testing.T) {
	authorizer := newAuthorizer(t, nil)
	grant, err := authorizer.Authorize(t.Context(), nil, clerksRefund())
	if err != nil || grant.Subject() != clerksRefund() {
		t.Fatalf("the clerk's own subject gave %+v, %v", grant, err)
	}
	for _, c := range []struct {
		change func(*access.Subject)
		code   fault.Code
		says   string
	}{
		{func(s *access.Subject) { s.ActorID = "gone" }, fault.Forbidden, "No such member"},
		{func(s *access.Subject) { s.TenantID = "2" }, fault.Forbidden, "No such member"},
		{func(s *access.Subject) { s.TenantID = "" }, fault.Forbidden, "does not have access to orders"},
		{func(s *access.Subject) { s.Portal = "office" }, fault.Forbidden, "does not have access to orders"},
		{func(s *access.Subject) { s.ActorID = "porter" }, fault.Forbidden, "does not have access to orders"},
		{func(s *access.Subject) { s.ActorID = "viewer" }, fault.Forbidden, "does not have permission for “Refund”"},
		{func(s *access.Subject) { s.Action = "broken" }, fault.Forbidden, "does not have permission for “Broken”"},
		{func(s *access.Subject) { s.Policy = "older" }, fault.Forbidden, "has been replaced"},
		{func(s *access.Subject) { s.ParentVia = "customers:customer_id" }, fault.Forbidden, "no longer listed under customers"},
		{func(s *access.Subject) { s.Portal = "removed" }, fault.NotFound, "no longer exists"},
		{func(s *access.Subject) { s.Placement = catalog.OnResource }, fault.NotFound, "no longer exists"},
		{func(s *access.Subject) { s.Undo = true }, fault.Conflict, "can no longer be undone"},
	} {
		subject := clerksRefund()
		c.change(&subject)
		if _, err := authorizer.Authorize(t.Context(), nil, subject); !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v gave %v, want code %d and %q", subject, err, c.code, c.says)
		}
	}
}

func TestResolveTakesTheFirstPortalThatPermitsTheAction(t *testing.T) {
	authorizer := newAuthorizer(t, nil)
	for _, c := range []struct {
		role      string
		reference access.Reference
		want      string
	}{
		{"clerk", access.Reference{Name: "orders.refund"}, "desk bulk"},
		{"clerk", access.Reference{Name: "orders.refund", OneRecord: true}, "desk record"},
		{"manager", access.Reference{Name: "orders.refund"}, "office bulk"},
		{"manager", access.Reference{Name: "orders.refund", Portal: "desk"}, "manager does not have permission for “Refund”."},
		{"clerk", access.Reference{Name: "orders.refund", Portal: "office"}, "There is no such action."},
		{"clerk", access.Reference{Name: "orders"}, "There is no such action."},
	} {
		grant, err := authorizer.Resolve(nil, actor(c.role, "1"), c.reference)
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = grant.Portal.Name + " " + string(grant.Action.Placement)
		}
		if got != c.want {
			t.Errorf("%s asking for %+v got %q, want %q", c.role, c.reference, got, c.want)
		}
	}
}

func TestNeedsApprovalSaysYesWhenInDoubt(t *testing.T) {
	byGoodwill := ix.WhenInput(func(_ ix.Actor, in refund) bool { return in.Goodwill })
	for name, c := range map[string]struct {
		rule            ix.Approval
		targets         int64
		form            any
		needed, byInput bool
	}{
		"with no condition":         {needed: true},
		"at the size":               {rule: ix.Approval{OverTargets: 5}, targets: 5},
		"over the size":             {rule: ix.Approval{OverTargets: 5}, targets: 6, needed: true},
		"another actor":             {rule: ix.Approval{ByActor: ix.Roles("viewer")}},
		"a rule that panics":        {rule: ix.Approval{ByActor: func(ix.Actor) bool { panic("a fault in the rule") }}, needed: true},
		"harmless inputs":           {rule: ix.Approval{ByInput: byGoodwill}, form: &refund{}},
		"inputs that need it":       {rule: ix.Approval{ByInput: byGoodwill}, form: &refund{Goodwill: true}, needed: true, byInput: true},
		"inputs that are unknown":   {rule: ix.Approval{ByInput: byGoodwill}, form: access.UnknownForm{}, needed: true, byInput: true},
		"inputs not entered as yet": {rule: ix.Approval{ByInput: byGoodwill}},
	} {
		c.rule.Approvers = ix.Roles("manager")
		grant, err := newAuthorizer(t, &c.rule).Authorize(t.Context(), nil, clerksRefund())
		if err != nil {
			t.Fatal(err)
		}
		if needed, byInput := grant.NeedsApproval(c.targets, c.form); needed != c.needed || byInput != c.byInput {
			t.Errorf("%s: needed is %t and byInput %t", name, needed, byInput)
		}
	}
}

func TestOnlyAnotherApproverWhoCanOpenTheResourceMayApprove(t *testing.T) {
	authorizer := newAuthorizer(t, &ix.Approval{Approvers: ix.Roles("manager", "clerk", "porter")})
	request := &models.Approval{Request: models.Request{
		InitiatorID: "clerk", TenantID: new("1"), Portal: "desk", Resource: "orders", Action: "refund", Placement: "bulk",
	}}
	for _, c := range []struct {
		role, tenantID string
		want           bool
	}{{"manager", "1", true}, {"manager", "3", false}, {"clerk", "1", false}, {"viewer", "1", false}, {"porter", "1", false}} {
		if got := authorizer.MayApprove(actor(c.role, c.tenantID), request); got != c.want {
			t.Errorf("the %s of tenant %s: got %t", c.role, c.tenantID, got)
		}
	}
}

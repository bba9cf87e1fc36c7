package web_test

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

type inputRules = map[string]func(ix.Actor) bool

var (
	managers  = ix.Roles("manager")
	colleague = func(a ix.Actor) bool { return a.Name == "Colleague" }
)

type discounting struct {
	Reason   string   `form:"reason,required"`
	Discount int      `form:"discount" default:"5"`
	Folder   *int64   `form:"folder,pick=folders"`
	Proof    *ix.File `form:"proof"`
}

// discountAction lets only managers give a discount, a folder or a proof. Everyone reads its runs.
func discountAction() ix.Action[Ticket] {
	return ix.Action[Ticket]{
		Name: "discount", Allow: ix.Roles("staff", "manager"), ShareWith: ix.Members,
		AllowInputs: inputRules{"discount": managers, "folder": managers, "proof": managers},
		Do: ix.Async(ix.PerRecord("discount", func(_ context.Context, r *ix.Run[discounting], ticket *Ticket) error {
			return touch(r.DB, ticket, fmt.Sprint(r.Input.Reason, " ", r.Input.Discount))
		}, ix.OnFailure(ix.Continue))),
	}
}

func withAction(action ix.Action[Ticket]) change {
	return func(d *helpDesk, _ *rundesk.Config) { d.tickets.Bulk = append(d.tickets.Bulk, action) }
}

// demote makes a manager one of the staff.
func (s *site) demote(name string) {
	s.t.Helper()
	s.exec("UPDATE rundesk.memberships SET role = 'staff' WHERE user_id = (SELECT id FROM rundesk.users WHERE name = ?)", name)
}

func runPage(execution string) string { return runs + "/" + path.Base(execution) }

func TestAHiddenInputIsAbsentCannotBeGivenAndTakesItsDefault(t *testing.T) {
	t.Parallel()
	s, staff, manager := newGatedSite(t, withAction(discountAction()))
	s.work()
	opened := choose(s.signIn("staff"), "Discount", "1").Has(1, "[name=reason]").Has(0, "[name=discount], [name=folder], [name=proof], [enctype]")
	opened.Submit(form("reason", "sly", "discount", "90")).Want(422).Says("[role=alert]", "Discount is not an input of this action")
	s.signIn("staff").Get(opened.Path + "&_pick=folder").Want(404)
	for _, input := range []string{"discount", "unknown"} {
		staff.call("discount", onIDs("1"), `"input":{"reason":"sly","`+input+`":90}`).refused(422, input, "is not an input of this action")
	}
	_, err := s.app.Dispatch(t.Context(), nil, rundesk.Call{
		Action: "tickets.discount", As: "staff@example.com", Tenant: "acme", IDs: []string{"1"}, Input: form("reason", "sly", "discount", "90"),
	})
	equal(t, "the refusal of Dispatch", fmt.Sprint(err), "discount is not a typed input of this action")
	s.wantRuns(0)

	const property = `"discount":{`
	staff.get("/v1/actions").want(200).Omits(property, `"proof"`)
	equal(t, "a manager's schema has it", strings.Contains(string(manager.get("/v1/actions").Body), property), true)

	opened.Submit(form("reason", "plain")).Follow().Ends("Completed").Has(0, "#inputs :contains(Discount)")
	choose(s.signIn("manager"), "Discount", "2").Submit(form("reason", "special", "discount", "37")).Follow().Ends("Completed").Says("#inputs", "37")
	s.wantNotes("plain 5", "special 37")
}

func TestARunShowsEachReaderOnlyTheInputsThatTheyMaySee(t *testing.T) {
	t.Parallel()
	s, staff, manager := newGatedSite(t, withAction(discountAction()))
	s.work()
	run := choose(s.signIn("manager"), "Discount", "1").
		Upload(form("reason", "loyal", "discount", "8642"), webtest.TextFile("proof", "letter.txt", "private")).Follow().Ends("Completed")
	file, execution := run.Attrs("#inputs a", "href")[0], "/v1/executions/"+path.Base(run.Path)
	s.signIn("boss").Get(file).Want(200)
	manager.get(execution).is("input.discount.text.0", "8642")

	reader := s.signIn("staff")
	reader.Get(run.Path).Says("#inputs", "loyal").Omits("8642", "letter.txt")
	reader.Get(file).Want(404)
	staff.get(execution).is("input.reason.text.0", "loyal").Omits("8642", "letter.txt")

	// With its action gone, nobody can be asked the rule.
	serve(t, s.database).signIn("manager").Get(run.Path).Says("#inputs", "loyal").Omits("8642", "letter.txt")
}

func TestARunStopsWhenItsActorLosesAnInputThatTheyGave(t *testing.T) {
	t.Parallel()
	s, _, manager := newGatedSite(t, withAction(discountAction()))
	start := func(id, input string) string {
		return manager.call("discount", onIDs(id), `"input":{"reason":"r"`+input+`}`).execution()
	}
	given, emptied, leftAlone := start("1", `,"discount":37`), start("2", `,"discount":null`), start("3", "")
	s.demote("Manager")
	s.work()
	const lost = "does not have permission for one of the inputs"
	visitor := s.signIn("manager")
	visitor.Get(runPage(given)).Ends("Failed").Says("main", lost)
	visitor.Get(runPage(emptied)).Ends("Failed").Says("main", lost)
	visitor.Get(runPage(leftAlone)).Ends("Completed")
	s.wantNotes("r 5")

	manager.post(given+"/retry", "{}").refused(403, lost)
	s.signIn("admin").Get(runPage(given)).Press("Retry what did not succeed", nil).Follow().Ends("Completed")
	s.wantNotes("r 37", "r 5")
}

func TestARetryByAnAdminWhoMayNotGiveAnInputIsRefused(t *testing.T) {
	t.Parallel()
	action := discountAction()
	action.AllowInputs = inputRules{"discount": colleague}
	s := newSite(t, withAction(action)).work()
	s.exec("UPDATE tickets SET status = 'stuck' WHERE id = 1")
	run := choose(s.signIn("colleague"), "Discount", "1").Submit(form("reason", "r", "discount", "8642")).Follow().Ends("Completed with errors")
	s.exec("UPDATE tickets SET status = 'open'")
	admin := s.signIn("admin")
	admin.Get(run.Path).Omits("8642").Has(0, "button:contains(Retry)")
	admin.Post(run.Path+"/retry", nil).Want(403).Omits("8642")
	s.bearer("admin").get("/v1/executions/" + path.Base(run.Path)).want(200).Omits("8642")
	s.wantRuns(1)
}

func TestAnApproverWhoMayNotSeeAGivenInputCannotDecide(t *testing.T) {
	t.Parallel()
	action := discountAction()
	action.AllowInputs = inputRules{"discount": func(a ix.Actor) bool { return a.Name == "Staff" || a.Name == "Boss" }}
	action.Approval = &ix.Approval{Approvers: managers}
	s, staff, manager := newGatedSite(t, withAction(action))
	s.work()
	given := staff.call("discount", onIDs("1"), `"input":{"reason":"r","discount":8642}`).pending()
	plain := staff.call("discount", onIDs("2"), because("p")).pending()

	s.signIn("manager").Get(approvalPage(given)).Says("main", "an input that you may not see").Has(0, "#decision").Omits("8642")
	manager.get(given).want(200).Omits("8642")
	manager.post(given+"/approve", "{}").refused(403, "an input that you may not see")
	manager.get("/v1/approvals?to_decide=true").is("approvals.0.id", path.Base(plain)).Omits(path.Base(given))

	// A rule that its maker could not have given in person covers nothing.
	manager.post(plain+"/approve", `{"remember":true}`).want(202)
	manager.until(plain, "execution.outcome", "completed")
	staff.call("discount", onIDs("3"), `"input":{"reason":"r","discount":1}`).pending()

	boss := s.bearer("boss")
	boss.get(given).is("input.discount.text.0", "8642")
	boss.post(given+"/approve", "{}").want(202)
	boss.until(given, "execution.outcome", "completed")
	s.wantNotes("r 8642", "p 5")
}

type pricing struct {
	Price int `form:"price,required"`
}

type pricingByName struct {
	Price int `form:"price,required"`
}

func (p *pricingByName) Defaults(_ context.Context, f ix.Form) error {
	if f.Actor.Name == "Colleague" {
		p.Price = 12
	}
	return nil
}

func TestARequiredInputWithNoDefaultClosesTheActionToThoseWhoMayNotGiveIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Resource = append(d.tickets.Resource, ix.Action[ix.NoTarget]{
			Name: "price", Allow: staff, AllowInputs: inputRules{"price": ix.Admins},
			Do: ix.ExecuteResource(func(context.Context, *ix.Run[pricing]) (ix.Result, error) { return ix.Result{}, nil }),
		}, ix.Action[ix.NoTarget]{
			Name: "quote", Allow: staff, AllowInputs: inputRules{"price": func(ix.Actor) bool { panic("a broken rule") }},
			Do: ix.ExecuteResource(func(_ context.Context, r *ix.Run[pricingByName]) (ix.Result, error) {
				return ix.Flash("Quoted %d.", r.Input.Price), nil
			}),
		})
	})
	const needs = "needs an input that they may not give"
	s.signIn("staff").Get(tickets).Omits("actions/price")
	s.signIn("admin").Get(tickets).Click("Price").Has(1, "[name=price]")
	s.bearer("staff").call("price").refused(403, needs)
	s.bearer("staff").call("quote").refused(403, needs)
	s.wantRuns(0)
	s.signIn("colleague").Get(tickets).Click("Quote").Has(0, "[name=price]").Submit(nil).Follow().Says("main", "Quoted 12.")
}

type costedRow struct {
	Ticket int64 `form:"ticket,required"`
	Cost   int   `form:"cost" default:"1"`
}

func TestAnImportLeavesOutAFieldThatItsActorMayNotGive(t *testing.T) {
	t.Parallel()
	s, staff, _ := newGatedSite(t, func(d *helpDesk, _ *rundesk.Config) {
		d.tickets.Resource = append(d.tickets.Resource, ix.Action[ix.NoTarget]{
			Name: "import", Allow: ix.Roles("staff", "manager"), ShareWith: ix.Members, AllowInputs: inputRules{"cost": managers},
			Do: ix.Async(ix.PerRow("import", func(_ context.Context, r *ix.Run[ix.Upload], row costedRow) error {
				return touch(r.DB, &Ticket{ID: row.Ticket}, fmt.Sprint("cost ", row.Cost))
			})),
		})
	})
	clerk := s.signIn("staff")
	clerk.Get(tickets).Click("Import").Click("CSV").Omits("cost")
	check := uploadSheet(clerk, "ticket,cost\n1,99\n").Want(200).Says("#check", "Not imported: cost.").Has(0, "[name='_sheet.column.cost']")
	check.Submit(url.Values{"_sheet.column.cost": {"2"}}).Want(422).Says("main", "column.cost names no field")
	plain := check.Submit(nil).Follow()
	costed := uploadSheet(s.signIn("manager"), "ticket,cost\n2,99\n3,secret-cost\n").Want(200).Submit(nil).Follow()
	lost := uploadSheet(s.signIn("boss"), "ticket,cost\n4,99\n").Want(200).Submit(nil).Follow()
	s.demote("Boss")
	s.work()
	plain.Ends("Completed")
	costed = costed.Ends("Failed").Says("#failures", "secret-cost")
	lost.Ends("Failed").Says("main", "does not have permission for one of the inputs")
	s.wantNotes("cost 1", "cost 99")

	// The file, and the failures that quote it, hold the costs.
	clerk.Get(costed.Path).Says("main", "they hold a column that you may not see").Omits("secret-cost")
	staff.get("/v1/executions/" + path.Base(costed.Path)).want(200).Omits("secret-cost")
	clerk.Get(costed.Attrs("#inputs a", "href")[0]).Want(404)
	staff.get("/v1/executions/" + path.Base(costed.Path) + "/failures").refused(403)
	s.signIn("colleague").Get(plain.Reload().Attrs("#inputs a", "href")[0]).Want(200)
}

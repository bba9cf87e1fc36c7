package interactions_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

type item struct {
	ID     int64
	Name   string
	Weight float64
}

var everyItem = ix.Policy{Name: "all", Scope: ix.Everything}

func nothing[In any](context.Context, *ix.Run[In], *item) error { return nil }

func nothingElse(context.Context, *ix.Run[ix.NoInput], *item) error { return context.Canceled }

func callNothing(context.Context, *ix.Run[ix.NoInput], *item, string) error { return nil }

func action[In any](name string, options ...ix.Option) ix.Action[item] {
	return ix.Action[item]{Name: name, Allow: ix.Admins, Do: ix.Async(ix.PerRecord("items."+name, nothing[In], options...))}
}

// faultsOf returns New's error. Nothing connects before a first query, so the URL need not lead anywhere.
func faultsOf(t *testing.T, portals ...ix.Portal) string {
	t.Helper()
	app, err := rundesk.New(t.Context(), rundesk.Config{Portals: portals, DatabaseURL: "postgres:///none?host=" + t.TempDir()})
	if err != nil {
		return err.Error()
	}
	if err := app.Close(); err != nil {
		t.Fatal(err)
	}
	return ""
}

func portalOf(resources ...ix.Registration) ix.Portal {
	return ix.Portal{Name: "admin", Path: "/admin", Allow: ix.Admins, Resources: resources}
}

func wantFaults(t *testing.T, got string, want ...string) {
	t.Helper()
	lines := strings.Split(got, "\n")[1:]
	for _, fault := range want {
		place, words, _ := strings.Cut(fault, ": ")
		found := false
		for _, line := range lines {
			found = found || strings.HasPrefix(line, "  - "+place+": ") && strings.Contains(line, words)
		}
		if !found {
			t.Errorf("no fault %q", fault)
		}
	}
	if t.Failed() || len(lines) != len(want) {
		t.Errorf("want %d faults, and got:\n%s", len(want), got)
	}
}

type misspeltValidate struct{}

func (misspeltValidate) Validate() error { return nil }

func TestNewReportsFaultyApprovals(t *testing.T) {
	gated := func(name string, approval ix.Approval) ix.Action[item] {
		a := action[ix.NoInput](name)
		a.Approval = &approval
		return a
	}
	wantFaults(t, faultsOf(t, portalOf(ix.Resource[item]{Name: "items", Policy: everyItem, Bulk: []ix.Action[item]{
		gated("sound", ix.Approval{Approvers: ix.Admins, ByInput: ix.WhenInput(func(ix.Actor, ix.NoInput) bool { return true })}),
		gated("nobody", ix.Approval{}),
		gated("other-form", ix.Approval{Approvers: ix.Admins, ByInput: ix.WhenInput(func(ix.Actor, item) bool { return true })}),
		gated("below-none", ix.Approval{Approvers: ix.Admins, OverTargets: -1}),
		gated("already-over", ix.Approval{Approvers: ix.Admins, ExpiresAfter: -time.Hour}),
	}})),
		"items.nobody: has no Approvers", "items.other-form: ByInput asks about",
		"items.below-none: cannot be negative", "items.already-over: cannot be negative")
}

func TestNewReportsEveryFaultyActionAtOnce(t *testing.T) {
	type badTag struct {
		Name string `form:"name,requird"`
	}
	type unstorable struct{ Callback func() }
	type badPick struct {
		Owner int64 `form:"owner,pick=owners"`
	}
	type badStorage struct {
		File ix.File `form:"file,storage=tape"`
	}
	inSQL := func(name string, option ix.Option) ix.Work[item] {
		return ix.Async(ix.InSQL[item](name, func(context.Context, *ix.Run[ix.NoInput], *gorm.DB) error { return nil }, option))
	}
	sqlOnly, badIcon := action[ix.NoInput]("sql-only"), action[ix.NoInput]("bad-icon")
	sqlOnly.WhenSQL, badIcon.Icon = ix.Everything, "unicorn"

	got := faultsOf(t, portalOf(ix.Resource[item]{
		Name: "items", Policy: everyItem,
		Record: []ix.Action[item]{action[ix.NoInput]("two-meanings")},
		Bulk: []ix.Action[item]{
			{Name: "no-work", Allow: ix.Admins},
			{Name: "nil-work", Allow: ix.Admins, Do: ix.Async(ix.PerRecord[item, ix.NoInput]("items.nil", nil))},
			{Name: "no-allow", Do: action[ix.NoInput]("no-allow").Do},
			action[ix.NoInput]("twice"), action[ix.NoInput]("twice"),
			{Name: "two-meanings", Allow: ix.Admins, Do: ix.Async(ix.PerRecord("items.other", nothingElse))},
			{Name: "clash", Allow: ix.Admins, Do: ix.Async(ix.PerRecord("items.twice", nothingElse))},
			action[badTag]("bad-tag"), action[unstorable]("unstorable"), action[badPick]("bad-pick"),
			action[badStorage]("bad-storage"), action[misspeltValidate]("misspelt"),
			action[ix.NoInput]("wrong-option", ix.Repeatable()),
			action[ix.NoInput]("bad-chunk", ix.MaxChunk(0)),
			action[ix.NoInput]("big-chunk", ix.MaxChunk(1001)),
			{Name: "big-in-sql", Allow: ix.Admins, Do: inSQL("items.big", ix.MaxChunk(5001))},
			{Name: "when-only", Allow: ix.Admins, When: func(ix.Actor, *item) error { return nil }, Do: inSQL("items.when", ix.MaxChunk(5000))},
			{Name: "unread", Allow: ix.Admins, ConflictsOn: []string{"colour"}, Do: inSQL("items.unread", ix.MaxChunk(10))},
			action[ix.NoInput]("halts", ix.PauseOnFailures(5, 10)),
			action[ix.NoInput]("bad-share", ix.PauseOnFailures(5, 4)),
			action[ix.NoInput]("bad-queue", ix.Queue("Slow Jobs")),
			{Name: "rollback", Allow: ix.Admins, Do: ix.Async(ix.External("items.call", callNothing, ix.OnFailure(ix.Transactional)))},
			{Name: "no-rate", Allow: ix.Admins, Do: ix.Async(ix.External("items.rate", callNothing, ix.RateLimit(0, time.Second)))},
			action[ix.NoInput]("Upper"), sqlOnly, badIcon,
		},
	}))
	wantFaults(t, got,
		"items.no-work: has no work",
		"items.unread: has ConflictsOn, but InSQL work does not read its record under a lock",
		`items.unread: has "colour" in ConflictsOn, which is not a column`,
		"items.nil-work: has no work",
		"items.no-allow: has no Allow",
		"items.twice: is a duplicate name",
		"items.two-meanings: is a duplicate name",
		`items.clash: the run type "items.twice" is a duplicate name`,
		"items.bad-tag: requird",
		"items.unstorable: Callback",
		`items.bad-pick: picks from "owners"`,
		`items.bad-storage: the storage "tape"`,
		"items.misspelt: its Validate method would never be called",
		"items.wrong-option: Repeatable does not apply to PerRecord",
		"items.bad-chunk: MaxChunk must be from 1 to 1000",
		"items.big-chunk: MaxChunk must be from 1 to 1000",
		"items.big-in-sql: or to 5000 for InSQL",
		"items.when-only: has When but no WhenSQL",
		`items.bad-queue: the queue "Slow Jobs"`,
		"items.rollback: External work cannot be Transactional",
		"items.halts: PauseOnFailures needs OnFailure(Continue)",
		"items.bad-share: PauseOnFailures must be",
		"items.no-rate: RateLimit must be",
		"items.Upper: lower-case",
		"items.sql-only: has WhenSQL but no When",
		`items.bad-icon: there is no Icon "unicorn"`,
	)
}

func TestNewReportsEveryFaultyResourceAtOnce(t *testing.T) {
	type pair struct {
		Left  int     `gorm:"primaryKey"`
		Right float64 `gorm:"primaryKey"`
	}
	got := faultsOf(t, portalOf(
		ix.Resource[item]{Name: "unscoped", Policy: ix.Policy{Name: "none"}},
		ix.Resource[item]{Name: "narrowed-from-nothing", Policy: ix.Policy{}.Narrow("narrow", ix.Everything)},
		ix.Resource[item]{Name: "unnamed", Policy: ix.Policy{Scope: ix.Everything}},
		ix.Resource[item]{Name: "runs", Policy: everyItem},
		ix.Resource[item]{Name: "twin", Policy: everyItem},
		ix.Resource[item]{Name: "twin", Policy: everyItem},
		ix.Resource[pair]{Name: "pairs", Policy: everyItem},
		ix.Resource[item]{
			Name: "items", Policy: everyItem, Order: "-age",
			Columns: []ix.Column[item]{{Name: "colour"}, {Name: "id", Link: "owners"}},
			Search:  []string{"", "weight", "shelf.name"},
			Filters: []ix.Filter{
				{Name: "size", Choices: ix.Choices("small")}, {Name: "weight"},
				{Name: "name", Where: func(db *gorm.DB, _ string) *gorm.DB { return db }},
				{Name: "id", Range: true, Multiple: true}, {Name: "id.from", Empty: true},
				{Name: "owner_id", Pick: "owners"}, {Name: "id,name", Pick: "twin", Choices: ix.Choices("a")}, {Name: "boxes", Pick: "twin"},
				{Name: "sort", Choices: ix.Choices("a"), Where: func(db *gorm.DB, _ string) *gorm.DB { return db }},
			},
			Parents: []ix.Parent{{Resource: "twin", Column: "twin_id"}, {Resource: "boxes", Column: "id"}},
		},
	))
	wantFaults(t, got,
		"unscoped: has no Scope",
		"narrowed-from-nothing: has no Scope",
		"unnamed: has no Name",
		"runs: one of Rundesk's own pages",
		"twin: is a duplicate name",
		"pairs: must be an integer, a UUID, a string or a time",
		`items: Order names the unknown column "age"`,
		`items: Columns names the unknown column "colour"`,
		`items: links to "owners"`,
		`items: Search names "", which is no column`,
		`items: "weight", which is not text`,
		`items: no column links to a resource "shelf"`,
		`items: Filters names the unknown column "size"`,
		`items: the filter "name" has no Choices`,
		`items: the filter "weight" has no Choices`,
		`items: the filter "id" is a Range, so it takes no Pick and no Multiple`,
		`items: the filters "id" and "id.from" have a parameter in common`,
		`items: the filter "owner_id" links to "owners"`,
		`items: Filters names the unknown column "owner_id"`,
		`items: the filter "id,name" has both Pick and Choices`,
		`items: the filter "id,name" links to "twin", whose key is (id)`,
		`items: the filter "boxes" is named for a parent`,
		`items: cannot be named "sort"`,
		`items: Parents names the unknown column "twin_id"`,
		`items: Parents names "boxes"`,
	)
}

func TestNewReportsEveryFaultyPortalAtOnce(t *testing.T) {
	items := []ix.Registration{ix.Resource[item]{Name: "items", Policy: everyItem}}
	got := faultsOf(t,
		ix.Portal{Name: "open", Path: "/t/{tenant}", Resources: items},
		ix.Portal{Name: "inside", Path: "/t/special/more", Allow: ix.Admins, Resources: items},
		ix.Portal{Name: "relative", Path: "admin", Allow: ix.Admins, Resources: items},
		ix.Portal{Name: "login", Path: "/login", Allow: ix.Admins, Resources: items},
		ix.Portal{Name: "bare", Path: "/bare", Allow: ix.Admins},
	)
	wantFaults(t, got,
		"portal open: has no Allow",
		"portal inside: overlaps",
		"portal relative: must look like",
		"portal login: cannot begin with /login",
		"portal bare: has no Resources",
	)
	wantFaults(t, faultsOf(t), "Config.Portals: is empty")
}

func TestWorkMayBeSharedAcrossPlacementsAndPortals(t *testing.T) {
	build := func() ix.Resource[item] {
		tidy := ix.Action[item]{Name: "tidy", Allow: ix.Admins, Do: ix.Async(ix.PerRecord("items.tidy", nothingElse))}
		return ix.Resource[item]{Name: "items", Policy: everyItem, Record: []ix.Action[item]{tidy}, Bulk: []ix.Action[item]{tidy}}
	}
	other := portalOf(build())
	other.Name, other.Path = "other", "/other"
	if got := faultsOf(t, portalOf(build()), other); got != "" {
		t.Error(got)
	}
}

func TestNewReportsFaultyColumnsAndRelations(t *testing.T) {
	type line struct {
		ItemID int `gorm:"primaryKey"`
		Number int `gorm:"primaryKey"`
	}
	type total struct{ Name string }
	got := faultsOf(t, portalOf(
		ix.Resource[line]{Name: "lines", Policy: everyItem, Parents: []ix.Parent{{Resource: "items", Column: "item_id"}},
			Columns:  []ix.Column[line]{{Name: "number", Allow: ix.Admins}, {Name: "item.colour"}, {Name: "order.name"}},
			Resource: []ix.Action[ix.NoTarget]{ix.Attach(ix.Admins)},
		},
		ix.Resource[total]{Name: "totals", Policy: everyItem, Columns: []ix.Column[total]{{Name: "twice", SQL: "2"}},
			Bulk: []ix.Action[total]{ix.Export[total](ix.Admins), ix.Delete[total](ix.Admins)},
		},
		ix.Resource[item]{Name: "items", Policy: everyItem,
			Columns: []ix.Column[item]{
				{Name: "id", Link: "lines"}, {Name: "name", Link: "totals"}, {Name: "weight", SQL: "1"}, {Name: "price", SQL: "1", Currency: "euro"},
			},
			Parents: []ix.Parent{{Resource: "items", Through: "lines"}, {Resource: "lines", Through: "boxes"}},
		},
	))
	wantFaults(t, got,
		`lines: the column "number" is in the key`,
		`lines: has no column "colour"`,
		`lines: no parent, by the name "order"`,
		"lines.attach: none of the resource's Parents has Through",
		`totals: the column "twice" cannot have SQL`,
		"totals.delete: has no key",
		`items: links to "lines", whose key is (item_id, number)`,
		`items: links to "totals", which has no key`,
		`items: the column "weight" has SQL, so it needs a Name`,
		`items: the Currency "euro"`,
		`items: is Through "lines", which must have`,
		`items: is Through "boxes", which is not a resource`,
	)
}

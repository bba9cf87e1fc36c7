package web_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
)

const office = "/back/office"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newHost is an application with its own handle, its own sign-in, and tables of its own named like Rundesk's.
func newHost(t *testing.T) *site {
	t.Helper()
	database := pgtest.EmptyURL(t)
	s := &site{t: t, database: database, db: pgtest.Open(t, database), desk: newHelpDesk()}
	config := rundesk.Config{
		DB: s.db, Prefix: office, Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Identity: &rundesk.Identity{
			SignInURL: "/enter?from=office", SignOutURL: "/leave",
			Current: func(r *http.Request) (string, error) {
				if cookie, err := r.Cookie("who"); err == nil {
					return cookie.Value, nil
				}
				return "", nil
			},
			Load: func(_ context.Context, db *gorm.DB, id, tenant string) (*ix.Actor, error) {
				var roles []string
				if err := db.Table("users").Where("name = ? AND company = ?", id, tenant).Pluck("role", &roles).Error; err != nil || len(roles) == 0 {
					return nil, err
				}
				return &ix.Actor{Roles: roles, Admin: roles[0] == "owner"}, nil
			},
			Tenants: func(_ context.Context, db *gorm.DB, id string) (tenants []string, err error) {
				return tenants, db.Table("users").Where("name = ?", id).Pluck("company", &tenants).Error
			},
		},
	}
	config.Portals = s.desk.portals()
	s.app = must(rundesk.New(t.Context(), config))
	s.exec(`CREATE TABLE users (name text, company text, role text); CREATE TABLE runs (distance integer);
		CREATE TABLE goose_db_version (id serial, version_id bigint, is_applied boolean, tstamp timestamp);
		INSERT INTO users VALUES ('sam', '1', 'staff'), ('val', '1', 'viewer'), ('oli', '2', 'staff'), ('own', '', 'owner');
		INSERT INTO runs VALUES (42); INSERT INTO goose_db_version (version_id, is_applied) VALUES (77, true)`)
	if err := s.app.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.exec(fixtureSQL)
	routes := http.NewServeMux()
	routes.Handle(office+"/", s.app.Handler())
	routes.HandleFunc("/enter", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "who", Value: r.FormValue("as"), Path: "/"})
	})
	server := httptest.NewServer(routes)
	s.url = server.URL
	t.Cleanup(func() {
		server.Close()
		_ = s.app.Close()
	})
	return s
}

func (s *site) enter(name string) *webtest.Visitor {
	v := webtest.NewVisitor(s.t, s.url)
	v.Get("/enter?as=" + name)
	return v
}

func TestAHostsOwnIdentityDecidesEveryRequest(t *testing.T) {
	t.Parallel()
	s := newHost(t)
	const list = office + "/t/1/tickets"
	guest := webtest.NewVisitor(t, s.url)
	guest.Get(list).LeadsTo("/enter?from=office&return_to=" + url.QueryEscape(list))
	guest.Get(office + "/login").Want(404)
	guest.Get(office + "/v1/actions").Want(401)
	s.enter("stranger").Get(office+"/").Want(403).Has(1, "form[action='/leave']")
	s.enter("oli").Get(list).Want(404)
	s.enter("val").Post(list+"/actions/close/select", form("ids", "1")).Want(403)
	s.enter("own").Get(office+"/").LeadsTo(office+"/admin").Follow().Omits("/-/users", "/-/account")
	s.enter("own").Get(office + "/admin/-/users").Want(404)

	sam := s.enter("sam")
	sam.Get(office + "/").LeadsTo(office + "/t/1")
	call := func(tenant string) *webtest.Page {
		return sam.Do("POST", office+callPath, http.Header{"Rundesk-Tenant": {tenant}}, strings.NewReader(callJSON("flag", onIDs("1"))))
	}
	call("2").Want(403)
	call("").Want(403)
	call("1").Want(200)
	s.wantTouched("1")

	run := sam.Get(list).Press("Close", form("ids", "2")).Follow().Submit(form("reason", "x")).Follow()
	s.exec("UPDATE users SET role = 'viewer' WHERE name = 'sam'")
	s.work()
	run.Ends("Failed").Says("main", "does not have permission")
	s.wantTouched("1")
}

func TestBrowserDoesTheWholeJobUnderAPrefix(t *testing.T) {
	t.Parallel()
	s := newHost(t)
	tab := browsertest.Open(t, s.url).Go("/enter?as=sam").Go(office+"/t/1/tickets").Click(box(1)).Click(box(2)).Shows("[data-count]", "2 selected").
		Follow("Close").Type("[name=reason]", "done").Follow("Close 2 tickets").Shows("#outcome", "Queued")
	s.work()
	tab.Shows("#outcome", "Completed")
	s.wantTouched("1", "2")
}

func TestEveryAddressIsUnderThePrefixWhetherOrNotTheHostStripsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(_ *helpDesk, config *rundesk.Config) { config.Prefix = office })
	stripping := httptest.NewServer(http.StripPrefix(office, s.app.Handler()))
	defer stripping.Close()
	for _, base := range []string{s.url, stripping.URL} {
		v := webtest.NewVisitor(t, base)
		login := v.Get(office).LeadsTo(office + "/login?return_to=" + url.QueryEscape(office)).Follow()
		signedIn := login.Press("Sign in", credentials("admin"))
		equal(t, "the cookie's path", must(http.ParseSetCookie(signedIn.Header.Get("Set-Cookie"))).Path, office)
		opened := v.Get(office+tickets).Press("Close", form("ids", "1")).Follow()
		for _, page := range []*webtest.Page{
			login, signedIn.Follow(), opened, opened.Submit(form("reason", "x")).Follow(), v.Get(office + tickets), v.Get(office + users + "/1"), v.Get(office + "/nowhere"),
		} {
			for _, name := range []string{"href", "src", "action", "formaction", "data-poll"} {
				for _, address := range page.Attrs("["+name+"]", name) {
					if !strings.HasPrefix(address, office+"/") && address != "#content" {
						t.Errorf("%s has the %s %q", page.Path, name, address)
					}
				}
			}
		}
		v.Get(login.Attrs("script", "src")[0]).Want(200)
	}
}

func TestDispatchInTheHostsTransactionCommitsWithIt(t *testing.T) {
	t.Parallel()
	s := newHost(t).work()
	call := func(id string) rundesk.Call {
		return rundesk.Call{Action: "tickets.close", As: "sam", Tenant: "1", IDs: []string{id}, Input: form("reason", "from Go")}
	}
	errChangedMind := errors.New("changed its mind")
	err := s.db.Transaction(func(tx *gorm.DB) error {
		must(s.app.Dispatch(t.Context(), tx, call("1")))
		return errChangedMind
	})
	equal(t, "the transaction's own error", errors.Is(err, errChangedMind), true)
	s.wantRuns(0)

	var receipt rundesk.Receipt
	err = s.db.Transaction(func(tx *gorm.DB) error {
		tx.Exec("INSERT INTO tickets (id) VALUES (50)")
		_, err := s.app.Dispatch(t.Context(), tx, call("9001"))
		if refusal, ok := errors.AsType[*rundesk.Refusal](err); !ok || !strings.Contains(refusal.Fields["targets"], "could not be found") {
			t.Errorf("another tenant's record gave %v", err)
		}
		receipt, err = s.app.Dispatch(t.Context(), tx, call("50"))
		s.wantRuns(0)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	inline := must(s.app.Dispatch(t.Context(), nil, rundesk.Call{Action: "tickets.flag", As: "sam", Tenant: "1", Search: "Subject 3"}))
	for _, id := range []string{receipt.RunID, inline.RunID} {
		await.Until(t, "the run completes", func() bool {
			var run models.Run
			return s.db.Take(&run, "id = ?", id).Error == nil && run.State == models.Completed && run.Origin == "go"
		})
	}
	s.wantTouched("3", "50")

	viewer := call("4")
	viewer.As = "val"
	_, err = s.app.Dispatch(t.Context(), nil, viewer)
	if refusal, ok := errors.AsType[*rundesk.Refusal](err); !ok || !refusal.Denied {
		t.Errorf("a viewer's call gave %v", err)
	}
}

func TestWorkGetsTheHostsCallbacksAndNoneOfItsConnections(t *testing.T) {
	t.Parallel()
	s := newHost(t)
	var tables, others atomic.Int64
	_ = s.db.Callback().Update().After("gorm:update").Register("count", func(db *gorm.DB) {
		if db.Statement.Table == "tickets" {
			tables.Add(1)
		} else {
			others.Add(1)
		}
	})
	pool := must(s.db.DB())
	pool.SetMaxOpenConns(1)
	held := must(pool.Conn(t.Context()))
	s.work()
	s.enter("sam").Get(office+"/t/1/tickets").Press("Close", form("ids", "1", "ids", "2")).Follow().Submit(form("reason", "x")).Follow().Ends("Completed")
	_ = held.Close()
	equal(t, "updates of tickets, and of other tables, that the host saw", []int64{tables.Load(), others.Load()}, []int64{2, 0})
}

type hostJob struct{}

func (hostJob) Kind() string { return "host" }

func TestAHostsRiverGooseAndTablesAreNotDisturbed(t *testing.T) {
	t.Parallel()
	s := newHost(t).work()
	driver := riverdatabasesql.New(must(s.db.DB()))
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})).Migrate(t.Context(), rivermigrate.DirectionUp, nil))
	worked, workers := make(gate, 1), river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[hostJob]) error { worked.let(1); return nil }))
	client := must(river.NewClient(driver, &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{"default": {MaxWorkers: 1}}, Logger: slog.New(slog.DiscardHandler),
	}))
	must(client.Insert(t.Context(), hostJob{}, nil))

	s.enter("sam").Get(office+"/t/1/tickets").Press("Close", form("ids", "1")).Follow().Submit(form("reason", "x")).Follow().Ends("Completed")
	equal(t, "the host's jobs", s.texts("SELECT kind || ' ' || state FROM public.river_job"), []string{"host available"})
	if err := client.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	await.Receive(t, "the host's job", worked)
	if err := client.Stop(t.Context()); err != nil {
		t.Error(err)
	}
	equal(t, "the host's tables", s.texts(`SELECT concat_ws(' ', (SELECT count(*) FROM users), (SELECT sum(distance) FROM runs),
		(SELECT string_agg(version_id::text, ',') FROM goose_db_version))`), []string{"4 42 77"})
}

func TestAnIdentityMustListTenantsIfAPortalHasThem(t *testing.T) {
	t.Parallel()
	_, err := rundesk.New(t.Context(), rundesk.Config{DatabaseURL: pgtest.EmptyURL(t), Portals: newHelpDesk().portals(), Identity: &rundesk.Identity{
		Current: func(*http.Request) (string, error) { return "", nil },
		Load:    func(context.Context, *gorm.DB, string, string) (*ix.Actor, error) { return &ix.Actor{}, nil },
	}})
	if err == nil || !strings.Contains(err.Error(), "needs Tenants") {
		t.Errorf("the error is %v", err)
	}
}

func TestBrowserLeadsAFilterToASignInAtAnotherOrigin(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("Who are you?")) }))
	t.Cleanup(elsewhere.Close)
	var signedOut atomic.Bool
	s := newSite(t, func(_ *helpDesk, config *rundesk.Config) {
		config.Identity = &rundesk.Identity{
			SignInURL: elsewhere.URL,
			Current: func(*http.Request) (string, error) {
				if signedOut.Load() {
					return "", nil
				}
				return "sam", nil
			},
			Load: func(context.Context, *gorm.DB, string, string) (*ix.Actor, error) {
				return &ix.Actor{Roles: []string{"staff"}}, nil
			},
			Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
		}
	})
	tab := browsertest.Open(t, s.url).Go("/t/1/tickets").Shows(".tally", "10 tickets")
	signedOut.Store(true)
	tab.Type("[name=q]", "7").Shows("body", "Who are you?").Until("new URLSearchParams(location.search).get('return_to') === '/t/1/tickets?q=7'")
}

func TestAHostsFixedZoneIsNotTakenForTheOneWithItsName(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(_ *helpDesk, config *rundesk.Config) {
		config.Identity = &rundesk.Identity{
			Current: func(*http.Request) (string, error) { return "sam", nil },
			Load: func(context.Context, *gorm.DB, string, string) (*ix.Actor, error) {
				return &ix.Actor{Roles: []string{"staff"}, Zone: time.FixedZone("CET", 5*60*60)}, nil
			},
			Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
		}
	})
	day := time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
	webtest.NewVisitor(t, s.url).Get("/t/1/tickets/1").Click("Close").Submit(form("reason", "x", "_start_at", day+"T09:00")).Want(303)
	equal(t, "the start, in UTC", s.texts("SELECT (scheduled_at AT TIME ZONE 'UTC')::text FROM rundesk.runs"), []string{day + " 04:00:00"})
}

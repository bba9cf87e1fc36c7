package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/web"
)

const (
	branch = "/t/1"
	books  = branch + "/books"
)

// open ticks some books, and opens the form of an action.
func (l *library) open(v *webtest.Visitor, action string, ids ...string) *webtest.Page {
	l.t.Helper()
	return v.Post(books+"/actions/"+action+"/select", url.Values{"ids": ids}).Follow()
}

// openOnMatching opens the form of an action on all that match a query.
func openOnMatching(v *webtest.Visitor, label, query string) *webtest.Page {
	return v.Get(books+"?select=all&"+query).Press(pseudo(label), nil).Follow()
}

// start submits that form, and returns the page of the run or the request.
func (l *library) start(v *webtest.Visitor, action string, filled url.Values, ids ...string) *webtest.Page {
	l.t.Helper()
	return l.open(v, action, ids...).Submit(filled).Follow()
}

var (
	laterRecord = regexp.MustCompile(`/\d{2,}(/|$)|/\d(/actions/)`)
	addresses   = []string{"href", "data-poll", "data-wake", "data-pulse", "data-later"}
)

// crawl follows every link from a page, and every address that the script would ask for. It leaves out those
// whose kinds it has all seen: a list has hundreds of combinations of parameters.
func crawl(v *webtest.Visitor, from string, within func(address string) bool) {
	seen := map[string]bool{}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		page := v.Get(queue[0])
		found := []string{page.Location()}
		for _, attribute := range addresses {
			found = append(found, page.Attrs("body ["+attribute+"]", attribute)...)
		}
		for _, address := range found {
			parsed, err := url.Parse(address)
			if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "/static/") || !within(parsed.Path) {
				continue
			}
			isNew := false
			for _, kind := range kindsOf(parsed) {
				isNew, seen[kind] = isNew || !seen[kind], true
			}
			if isNew {
				queue = append(queue, address)
			}
		}
	}
}

// kindsOf is an address's page, bare or with each of its parameters. It tells neither keys past 9 apart, nor the records
// of an action, nor the values of any parameter but view.
func kindsOf(address *url.URL) []string {
	query := address.Query()
	query.Del("return_to")
	page := laterRecord.ReplaceAllString(address.Path, "/n$1$2") + "?" + query.Get("view")
	if len(query) == 0 {
		return []string{page}
	}
	var kinds []string
	for name := range query {
		kinds = append(kinds, page+"&"+name)
	}
	return kinds
}

func anywhere(string) bool { return true }

// around crawls a page and those under it.
func around(v *webtest.Visitor, page *webtest.Page) {
	crawl(v, page.Path, func(address string) bool { return strings.HasPrefix(address, page.Path) })
}

func TestEveryPageIsInTheReadersLanguage(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	l := newLibrary(t)
	// Deferred, since a step may have failed for want of a phrase.
	defer func() {
		for _, finding := range l.proof.findings() {
			t.Error("untranslated: " + finding)
		}
	}()
	v, approver, admin := l.signIn(clerk), l.signIn(keeper), l.signIn(director)
	crawl(admin, "/", func(address string) bool { return !strings.Contains(address, "/books") })
	l.visitWaitingRuns(v)
	l.work()
	l.visitEndedRuns(v)
	l.visitRunsUnderWay(v)
	l.visitApprovals(v, approver)
	l.visitSchedules(v, approver)
	l.visitImports(v)
	l.visitRecords(v)
	l.visitLists(v)
	l.visitAccounts(admin)
	l.visitTokens(admin, approver)
	l.visitErrors(v)
	admin.Post("/admin/books/actions/mark/select", form("ids", "40")).Follow().Submit(nil).Follow().Ends(pseudo("Completed"))
	crawl(v, branch, anywhere)
	crawl(admin, "/", func(address string) bool {
		return !strings.Contains(address, "/books/") && !strings.Contains(address, "/runs/")
	})
	crawl(l.signIn(guest), branch+"/runs", func(address string) bool { return path.Dir(address) == branch+"/runs" })
	for _, address := range []string{"/", "/runs/outside", "/-/widgets/worth", "/-/search?q=1", "/-/search?q=нет", "/-/pulse"} {
		v.Get(branch + address).Want(http.StatusOK)
	}

	for _, route := range l.unvisited() {
		t.Errorf("GET %s was not visited: link to it, or visit it here", route)
	}
}

var (
	notAPage = regexp.MustCompile(`^/(v1/|mcp$|static/|healthz$|readyz$)`)
	// The same handlers serve every portal, and every resource.
	anyPortal   = regexp.MustCompile(`^(/t/\{tenant\}|/admin)`)
	anyResource = regexp.MustCompile(`(/\w+/\{parent\})?/(books|shelves|loans|displays)`)
)

// unvisited lists the routes of pages that the proofreader has not seen.
func (l *library) unvisited() []string {
	kindOf := func(template string) string {
		return anyResource.ReplaceAllString(anyPortal.ReplaceAllString(template, "PORTAL"), "/LIST")
	}
	routes, err := web.RoutesOf(l.app.Handler())
	if err != nil {
		l.t.Fatal(err)
	}
	left := map[string]bool{}
	for _, route := range routes {
		if route.Method == http.MethodGet && !notAPage.MatchString(route.Template) {
			left[kindOf(route.Template)] = true
		}
	}
	for template := range l.proof.served {
		delete(left, kindOf(template))
	}
	return slices.Sorted(maps.Keys(left))
}

func inTwoDays() string { return time.Now().AddDate(0, 0, 2).Format("2006-01-02T15:04") }

// visitWaitingRuns is for before there is a worker.
func (l *library) visitWaitingRuns(v *webtest.Visitor) {
	queued := l.start(v, "mark", nil, "20", "21")
	around(v, queued)
	queued = queued.Press(pseudo("Pause"), nil).Follow().Says("#outcome", pseudo("Paused"))
	limit := queued.Click(pseudo("Slow down…"))
	limit.Submit(form("per_second", "0")).Want(http.StatusUnprocessableEntity)
	limit.Submit(form("per_second", "1204")).Follow().Confirm(pseudo("Cancel…")).Follow().Says("#outcome", pseudo("Cancelled"))
	v.Post(queued.Path+"/pause", nil).Follow().Has(1, "#flash")

	l.start(v, "mark", form("_start_at", inTwoDays()), "22").Says("#outcome", pseudo("Scheduled"))
}

func (l *library) visitEndedRuns(v *webtest.Visitor) {
	l.open(v, "mark", "1", "2", "3", "13", "99999").Press(pseudo("Preview"), nil).Want(http.StatusOK)
	marked := l.start(v, "mark", nil, "1", "2", "3", "5").Ends(pseudo("Completed with errors"))
	marked.Press(pseudo("Retry what did not succeed"), nil).Follow().Ends(pseudo("Completed with errors"))
	l.exec("UPDATE pl_books SET state = 'on_loan' WHERE id = 5")
	undo := marked.Reload().Press(pseudo("Undo…"), nil).Follow()
	undo.Press(pseudo("Preview"), nil).Want(http.StatusOK)
	undo.Submit(nil).Follow().Ends(pseudo("Completed, 1 left alone"))

	l.open(v, "lend", "1", "2").Press(pseudo("Preview"), nil).Want(http.StatusOK)
	l.start(v, "lend", nil, "1", "2", "5").Ends(pseudo("Failed"))
	lent := l.start(v, "lend", nil, "6", "7").Ends(pseudo("Completed"))
	l.exec("DELETE FROM pl_loans WHERE book_id = 7")
	lent.Press(pseudo("Undo…"), nil).Follow().Submit(nil).Follow().Until("#outcome", pseudo("Completed"))

	l.start(v, "recall", nil, "1", "2", "4").Ends(pseudo("Completed with errors")).Press(pseudo("Repeat the uncertain calls…"), nil).Follow()
	v.Get(books + "/actions/stock-take").Follow().Submit(nil).Follow().Ends(pseudo("Completed"))
	openOnMatching(v, "Export", "price.from=1000&state=on_loan&q=77").Submit(nil).Follow().Ends(pseudo("Completed"))
}

func (l *library) visitRunsUnderWay(v *webtest.Visitor) {
	swapping := l.start(v, "swap", nil, "8", "9").Until("#outcome", pseudo("Running"))
	l.gate.let(1)
	around(v, swapping)
	v.Get(swapping.Path + "/timeline").Want(http.StatusOK)
	v.Get(branch)
	v.Get(books)
	l.gate.let(1)
	swapping.Ends(pseudo("Completed"))

	trial := l.start(v, "hold", form("_try_first", "1"), "8", "9", "10")
	l.gate.let(1)
	around(v, trial.Until("#outcome", pseudo("Paused")))
}

func (l *library) visitApprovals(v, approver *webtest.Visitor) {
	ask := func(id string) *webtest.Page {
		filled := form("shelf_id", "1", "book_id", "7", "until", "2030-01-02T03:04", "rare", "true", "code", "тайна")
		return l.open(v, "sell", id, "13").Upload(filled, webtest.TextFile("paper", "акт.txt", strings.Repeat("я", 800))).Follow()
	}
	l.open(v, "sell", "1").Upload(form("price", "0", "until", "завтра", "shelf_id", "99")).Want(http.StatusUnprocessableEntity)
	waiting, denied, withdrawn, expired, approved := ask("1"), ask("2"), ask("3"), ask("4"), ask("5")
	around(approver, waiting)
	crawl(approver, branch+"/approvals", func(address string) bool {
		return strings.HasSuffix(address, "/approvals") || strings.Contains(address, "/-/")
	})
	approver.Get(denied.Path).Press(pseudo("Deny the request"), nil).Want(http.StatusUnprocessableEntity).
		Press(pseudo("Deny the request"), form("reason", "Нет")).Follow()
	withdrawn.Press(pseudo("Withdraw"), nil).Follow()
	l.exec("UPDATE rundesk.approvals SET expires_at = now() WHERE id = ?", path.Base(expired.Path))
	approver.Post(expired.Path+"/approve", nil).Want(http.StatusConflict)
	later := l.open(v, "sell", "7").Upload(form("_start_at", inTwoDays())).Follow()
	approver.Get(later.Path).Press(pseudo("Approve"), nil).Follow()
	later.Reload().Press(pseudo("Run now"), nil).Follow()
	approver.Get(later.Path).Click(pseudo("Cancel the run…"))
	approver.Get(approved.Path).Press(pseudo("Approve and remember"), nil).Follow()
	v.Get(branch + "/-/notices")
	crawl(approver, branch+"/approvals/rules", func(address string) bool { return strings.Contains(address, "/rules") })
	approved.Reload().Press(pseudo("Run now"), nil).Follow().Ends(pseudo("Completed"))

	covered := l.open(v, "sell", "6").Upload(form("_start_at", inTwoDays())).Follow()
	covered.Says("#outcome", pseudo("Scheduled"))
	approver.Get(branch+"/approvals/rules").Confirm(pseudo("Revoke…")).Follow().Has(1, "#flash")
}

func (l *library) visitSchedules(v, owner *webtest.Visitor) {
	repeat := func(rule ...string) *webtest.Page {
		filled := form("_repeat.at", time.Now().UTC().Add(12*time.Hour).Format("15:04"))
		maps.Copy(filled, form(rule...))
		return openOnMatching(v, "Mark", "q=777&due.from=2026-01-01").Submit(filled)
	}
	repeat("_repeat.every", "daily", "_repeat.at", "ночью").Want(http.StatusUnprocessableEntity)
	repeat("_repeat.every", "cron", "_repeat.line", "1").Want(http.StatusUnprocessableEntity)
	repeat("_repeat.every", "weekly", "_repeat.weekday", "1").Follow()
	daily := repeat("_repeat.every", "daily").Follow()
	around(v, daily)
	v.Post(daily.Path+"/run", nil).Follow()
	v.Post(daily.Path+"/pause", nil).Follow()
	v.Post(daily.Path+"/resume", nil).Follow()
	owner.Get(daily.Path)
	declared := branch + "/-/schedules/" + l.texts("SELECT id FROM rundesk.schedules WHERE name IS NOT NULL")[0]
	owner.Post(declared+"/run", nil)
	around(owner, owner.Get(declared))
	v.Post(repeat("_repeat.every", "daily").Follow().Path+"/remove", nil).Follow()
}

func (l *library) visitImports(v *webtest.Visitor) {
	upload := func(name, text string) *webtest.Page {
		return v.Get(books+"/actions/import").Follow().Upload(nil, webtest.TextFile("file", name, text))
	}
	upload("пусто.csv", "")
	upload("не то.xlsx", "PK\x03\x04")
	upload("без имён.csv", "Раз,Два\nа,б\n")
	header := pseudo("Name") + ";" + pseudo("Price") + ";" + pseudo("Due") + ";Цвет\n"
	upload("даты.csv", header+"Книга 1;1;03/04/2030;\n")
	rows := header + "Книга 50;7;2030-03-04;\nНовая;8;;\nПлохая;дорого;;\nНовая;9;;\n"
	for _, id := range span(100, 160) {
		rows += "Книга " + id + ";9;;\n"
	}
	check := upload("книги.csv", rows).Want(http.StatusOK)
	for _, address := range check.Attrs("a[href*='/-/checks/']", "href") {
		v.Get(address).Want(http.StatusOK)
	}
	check.Submit(nil).Follow().Ends(pseudo("Completed with errors")).Press(pseudo("Undo…"), nil).Follow()
}

func (l *library) visitRecords(v *webtest.Visitor) {
	act := func(address string, filled url.Values) *webtest.Page { return v.Get(address).Follow().Submit(filled) }
	act(books+"/actions/create", form("price", "9999,999", "due", "скоро")).Want(http.StatusUnprocessableEntity)
	act(books+"/actions/create", form("name", "Книга 1", "price", "1")).Want(http.StatusUnprocessableEntity)
	act(books+"/actions/create", form("name", "Свежая", "price", "1")).Follow().Has(1, "#flash")
	stale := v.Get(books + "/9/actions/edit").Follow()
	l.exec("UPDATE pl_books SET name = 'Другая', rare = true WHERE id = 9")
	stale.Submit(form("name", "Моя")).Want(http.StatusConflict).Submit(nil).Follow()
	act(books+"/1/actions/dust", nil).Follow().Has(1, "#flash")
	act(books+"/2/actions/dust", nil)
	act(books+"/3/actions/dust", nil)
	v.Get(books + "/13/actions/dust")
	act(books+"/1/actions/delete", nil)
	act(books+"/1200/actions/delete", nil).Follow()
	l.open(v, "delete", "1", "4")
	v.Post(books+"/actions/dust/select", form("all", "1")).Follow()
	v.Post(books+"/actions/dust/select", form("ids", "13")).Follow()
	v.Post(books+"/actions/dust/select", nil).Follow()
	displayed := branch + "/shelves/2/books"
	act(displayed+"/actions/attach", form("ids", "5")).Follow().Has(1, "#flash")
	v.Post(displayed+"/actions/detach/select", form("ids", "5")).Follow().Submit(nil).Follow().Has(1, "#flash")
}

func (l *library) visitLists(v *webtest.Visitor) {
	filtered := "?q=Книга&state=on_loan&state=lost&rare=false&price.from=1000.5&price.to=2000&due.from=2026-01-01&due.empty=false&shelf_id=1"
	for _, query := range []string{filtered, "?q=нет", "?price.from=много", "?state=нет", "?sort=нет", "?_pick=shelf_id"} {
		v.Get(books + query)
	}
	v.Get(books+filtered).Press(pseudo("Save view"), form("name", "Мои")).Follow()
	for _, query := range []string{"?q=нет", "?outcome=нет", "?from=вчера", "?from=2026-01-01&outcome=failed&by=me&tag=я"} {
		v.Get(branch + "/runs" + query)
	}
	// A run is found by the words of its title, and by its record's.
	for _, search := range []string{pseudo("Recall"), pseudo("Book 4")} {
		v.Get(branch+"/runs?q="+url.QueryEscape(search)).Says("#runs", pseudo("Recall 3 books"))
	}
}

func (l *library) visitAccounts(admin *webtest.Visitor) {
	const user = branch + "/-/users/3"
	admin.Post(branch+"/-/users/new", form("email", "нет", "name", "Дина"))
	admin.Post(branch+"/-/users/new", form("email", "5@ж.ж", "name", "Дина"))
	admin.Post(branch+"/-/account/password", form("current", "нет", "password", "я"))
	admin.Post(branch+"/-/account/zone", form("time_zone", "нигде"))
	// Each of the page's forms as it stands, and filled in.
	for _, filled := range []url.Values{nil, form("name", "Вера Н.", "role", "10", "sure", "true")} {
		for _, action := range admin.Get(user).Attrs("main form[method=post]:not([action$=remove]):not([action$=password])", "action") {
			if page := admin.Post(action, filled); page.Status == http.StatusSeeOther {
				page.Follow()
			}
		}
	}
	admin.Post(branch+"/-/users/5/password", form("sure", "true"))
	admin.Post(branch+"/-/users/5/remove", form("sure", "true"))
}

// visitTokens makes limited tokens, and a request by one whose changes need approval.
func (l *library) visitTokens(admin, approver *webtest.Visitor) {
	makeToken := func(limits ...string) *webtest.Page {
		return admin.Post(branch+"/-/users/1/token", form(append(limits, "purpose", "Агент", "within", "1")...))
	}
	makeToken("days", "0").Want(http.StatusUnprocessableEntity)
	makeToken("actions", "нет")
	makeToken("approvers", "9@ж.ж")
	makeToken("read_only", "true", "days", "7").Follow()
	token := makeToken("actions", "books.mark", "approvers", keeper).Follow().Words("#secret code")
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	call := `{"action":"books.mark","targets":{"ids":["41"]}}`
	webtest.NewVisitor(l.t, l.url).Do(http.MethodPost, "/v1/actions/call", header, strings.NewReader(call)).Want(http.StatusAccepted)
	request := branch + "/approvals/" + l.texts("SELECT id FROM rundesk.approvals ORDER BY created_at DESC")[0]
	admin.Get(request).Want(http.StatusOK)
	approver.Get(request).Press(pseudo("Approve"), nil).Follow()
	admin.Post(branch+"/-/webhooks/resend-failed", nil).Follow()
}

func (l *library) visitErrors(v *webtest.Visitor) {
	nobody := webtest.NewVisitor(l.t, l.url)
	nobody.Get(books).Follow().Press(pseudo("Sign in"), form("email", guest, "password", "нет"))
	nobody.Get("/nowhere").Want(http.StatusNotFound)
	v.Get("/admin").Want(http.StatusForbidden)
	v.Get(branch + "/audit").Want(http.StatusForbidden)
	v.Get(books + "/99999").Want(http.StatusNotFound)
	v.Get(branch + "/runs/outside?below=я").Want(http.StatusBadRequest)
	v.Do(http.MethodGet, branch+"/runs/1/progress", http.Header{"Rundesk-Fragment": {"1"}}, nil).Want(http.StatusNotFound)
	v.Do(http.MethodPost, branch+"/runs/seen", http.Header{"Sec-Fetch-Site": {"cross-site"}}, nil).Want(http.StatusForbidden)
	l.exec("ALTER TABLE pl_loans RENAME TO pl_gone")
	v.Get(branch + "/loans").Want(http.StatusInternalServerError)
	l.exec("ALTER TABLE pl_gone RENAME TO pl_loans")
}

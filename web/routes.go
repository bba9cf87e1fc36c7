package web

import (
	"net/http"
	"strings"

	"github.com/gorilla/mux"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/frontend/mcpapi"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

// The names of routes that a return_to may lead to. A page can be returned to
// after an action; a form, only after signing in.
const (
	pageRoute = "page"
	formRoute = "form"
)

// methods is a list with spaces. It is not a shared slice, because mux writes to the one that it is given.
type methods string

const (
	get  methods = http.MethodGet + " " + http.MethodHead
	post methods = http.MethodPost
)

func (m methods) list() []string { return strings.Fields(string(m)) }

func (s *server) routes() *mux.Router {
	// Encoded, because a text key may hold a slash.
	router := mux.NewRouter().UseEncodedPath()
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, service.ErrNotFound) })
	router.MethodNotAllowedHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, httpbase.ErrMethod) })
	add := func(allowed methods, path string, handler http.Handler) {
		router.Handle(s.Prefix()+path, handler).Methods(allowed.list()...)
	}
	add(get, ui.AssetPrefix+"{file}", http.HandlerFunc(ui.ServeAsset))
	if s.Brand.HasFiles() {
		add(get, ui.BrandPrefix+"{file:.+}", s.withoutSession(serveBrandFile))
	}
	add(get, "/healthz", s.withoutSession(health))
	add(get, "/readyz", s.withoutSession(ready))
	add(get, "/", s.withSession(home))
	if s.Prefix() != "" {
		add(get, "", s.withSession(home))
	}
	if s.Service.Identity() == nil {
		add(get, "/login", s.withSession(showLogin))
		add(post, "/login", s.withSession(signIn))
		add(post, "/logout", s.withSession(signOut))
	}
	s.api.AddRoutes(router)
	if s.MCP {
		// The protocol has its own answer to GET and DELETE.
		add("POST GET DELETE", mcpapi.Path, mcpapi.New(s.Site, s.api.Fail))
	}
	for _, portal := range s.Service.Catalog.Portals {
		s.portalRoutes(router, portal)
	}
	return router
}

func (s *server) portalRoutes(router *mux.Router, portal *catalog.Portal) {
	add := func(allowed methods, path string, handle handler) *mux.Route {
		return router.Handle(portal.Path+path, s.inPortal(portal, handle)).Methods(allowed.list()...)
	}
	add(get, "", portalHome).Name(pageRoute)
	add(get, "/", portalHome)
	// No resource's name can be "-".
	add(get, "/-/overview", pollHome)
	if len(portal.Widgets) > 0 {
		add(get, "/-/widgets/{widget}", showWidget)
	}
	for _, page := range portal.Pages {
		add(get, "/"+page.Name, showOwnPage(page)).Name(pageRoute)
	}
	add(get, "/-/search", showSearch).Name(pageRoute)
	add(post, "/-/lists/{resource}/layout", changingList(changeLayout))
	add(post, "/-/lists/{resource}/views", changingList(saveView))
	add(post, "/-/lists/{resource}/views/delete", changingList(deleteView))
	if s.Service.Identity() != nil && s.Service.HasMail() {
		add(get, "/-/account", showHostAccount).Name(pageRoute)
	}
	if s.Service.HasMail() {
		add(post, "/-/account/mail", switchMail)
	}
	if s.Service.Identity() == nil {
		add(get, "/-/account", showAccount).Name(pageRoute)
		add(post, "/-/account/password", changingAccount("password", changeOwnPassword))
		add(post, "/-/account/language", changingAccount("language", chooseOwnLanguage))
		add(post, "/-/account/zone", changingAccount("time-zone", chooseOwnZone))
		add(get, "/-/users", onAccounts(showUsers)).Name(pageRoute)
		add(get, "/-/users/new", onAccounts(showNewUser)).Name(formRoute)
		add(post, "/-/users/new", onAccounts(addUser))
		add(get, "/-/users/{user:[0-9]+}", onUser(showUser)).Name(pageRoute)
		for _, step := range userSteps {
			add(post, "/-/users/{user:[0-9]+}/"+step.name, onUser(step.serve))
		}
	}

	if portal.HasRuns {
		add(get, "/runs", showRuns).Name(pageRoute)
		add(get, "/runs/list", pollRuns)
		add(get, "/runs/banner", pollBanner)
		add(post, "/runs/seen", markAllSeen)
	}
	if portal.HasRuns && portal.HasTenants() {
		add(get, "/runs/outside", listOutsideRuns).Name(pageRoute)
	}
	add(get, "/runs/{run}", onRun(showRun)).Name(pageRoute)
	add(get, "/runs/{run}/progress", onRun(pollRun))
	add(get, "/runs/{run}/failures", onRun(listFailures)).Name(pageRoute)
	add(get, "/runs/{run}/failures.{format:csv|xlsx}", onRun(downloadFailures))
	add(get, "/runs/{run}/failed-rows", onRun(downloadFailedRows))
	add(get, "/runs/{run}/log", onRun(downloadLog))
	add(get, "/runs/{run}/files/{file}", onRun(downloadFile)).Name(formRoute)
	add(post, "/runs/{run}/seen", onRun(markSeen))
	add(get, "/runs/{run}/timeline", onRun(listTimeline)).Name(pageRoute)
	add(get, "/runs/{run}/cancel", onRun(confirmCancel)).Name(formRoute)
	add(post, "/runs/{run}/cancel", controlRun(service.Cancel))
	add(post, "/runs/{run}/pause", controlRun(service.Pause))
	add(post, "/runs/{run}/resume", controlRun(service.Resume))
	add(post, "/runs/{run}/go-on", controlRun(service.GoOn))
	add(get, "/runs/{run}/cancel-and-undo", onRun(confirmCancelAndUndo)).Name(formRoute)
	add(post, "/runs/{run}/cancel-and-undo", onRun(cancelAndUndo))
	add(get, "/runs/{run}/limit", onRun(showRateLimit)).Name(formRoute)
	add(post, "/runs/{run}/limit", onRun(setRateLimit))
	add(post, "/runs/{run}/retry", onFollowUp("", startFollowUp))
	add(get, "/runs/{run}/retry/form", onFollowUp("", showForm)).Name(formRoute)
	add(post, "/runs/{run}/retry/form", onFollowUp("", submitForm))
	add(get, "/runs/{run}/changes", onRun(listChanges)).Name(pageRoute)
	add(post, "/runs/{run}/undo", onFollowUp(models.RetryUndo, startUndo))
	add(get, "/runs/{run}/undo/form", onFollowUp(models.RetryUndo, showForm)).Name(formRoute)
	add(post, "/runs/{run}/undo/form", onFollowUp(models.RetryUndo, submitForm))

	add(get, "/-/checks/{check}", onCheck(listCheck)).Name(pageRoute)
	add(get, "/-/checks/{check}/changes.csv", onCheck(downloadCheck))

	if s.Service.HasSchedules() {
		add(get, "/-/schedules", showSchedules).Name(pageRoute)
		add(get, "/-/schedules/{schedule}", onSchedule(showSchedule)).Name(pageRoute)
		add(post, "/-/schedules/{schedule}/pause", onSchedule(pauseSchedule))
		add(post, "/-/schedules/{schedule}/resume", onSchedule(resumeSchedule))
		add(get, "/-/schedules/{schedule}/run", onSchedule(confirmRunNow)).Name(formRoute)
		add(post, "/-/schedules/{schedule}/run", onSchedule(runScheduleNow))
		add(get, "/-/schedules/{schedule}/remove", onSchedule(confirmRemoveSchedule)).Name(formRoute)
		add(post, "/-/schedules/{schedule}/remove", onSchedule(removeSchedule))
	}

	add(get, "/-/notices", showNotices).Name(pageRoute)
	add(post, "/-/notices/read", markNoticesRead)
	add(get, "/-/pulse", pollPulse)
	add(get, "/audit", showAudit).Name(pageRoute)
	add(get, "/audit/export.{format:csv|xlsx}", exportAudit)
	add(get, "/-/webhooks", showWebhooks).Name(pageRoute)
	add(post, "/-/webhooks/resend", resendWebhook)
	add(post, "/-/webhooks/resend-failed", resendFailedWebhooks)
	add(get, "/approvals", showApprovals).Name(pageRoute)
	add(get, "/approvals/rules", showRules).Name(pageRoute)
	add(get, "/approvals/rules/{rule}/revoke", confirmRevoke).Name(formRoute)
	add(post, "/approvals/rules/{rule}/revoke", revokeRule)
	add(get, "/approvals/{approval}", onApproval(showApproval)).Name(pageRoute)
	add(get, "/approvals/{approval}/progress", onApproval(pollApproval))
	add(get, "/approvals/{approval}/files/{file}", onApproval(downloadApprovalFile)).Name(formRoute)
	add(post, "/approvals/{approval}/approve", onApproval(approve))
	add(post, "/approvals/{approval}/deny", onApproval(deny))
	add(post, "/approvals/{approval}/call", approvalStep((*service.Approval).Call, isCalled))
	add(get, "/approvals/{approval}/cancel", onApproval(confirmCancelApproved)).Name(formRoute)
	add(post, "/approvals/{approval}/cancel", approvalStep((*service.Approval).Cancel, isStopped))

	resourceRoutes := func(base string, at location) {
		add(get, base, at.onList(showIndexOrPicker)).Name(pageRoute)
		add(post, base+"/actions/{action}/select", at.onAction(freezeSelection, catalog.InBulk))
		add(get, base+"/actions/{action}", at.onAction(showForm, catalog.InBulk, catalog.OnResource)).Name(formRoute)
		add(post, base+"/actions/{action}", at.onAction(submitForm, catalog.InBulk, catalog.OnResource))
		add(get, base+"/{key}", at.onList(showRecord)).Name(pageRoute)
		add(get, base+"/{key}/actions/{action}", at.onAction(showForm, catalog.OnRecord)).Name(formRoute)
		add(post, base+"/{key}/actions/{action}", at.onAction(submitForm, catalog.OnRecord))
	}
	for _, resource := range portal.Resources {
		resourceRoutes("/"+resource.Name, location{resource: resource.Name})
	}
	// Last, since /customers/{parent}/orders would also match /customers/actions/orders.
	for _, resource := range portal.Resources {
		for _, parent := range resource.Parents {
			resourceRoutes("/"+parent.Resource+"/{parent}/"+resource.Name, location{resource.Name, parent.Resource})
		}
	}
}

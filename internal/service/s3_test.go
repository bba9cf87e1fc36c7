package service_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/s3test"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
	"github.com/rundesk/rundesk/s3storage"
)

// newS3World keeps its new files in a fake S3.
func newS3World(t *testing.T) (*world, *s3test.Server) {
	server := s3test.New()
	server.Start()
	t.Cleanup(server.Close)
	storage := must(s3storage.New(s3storage.Config{
		Endpoint: server.URL, Bucket: s3test.Bucket, Region: s3test.Region, AccessKey: s3test.AccessKey, SecretKey: s3test.SecretKey,
	}))(t)
	return newWorld(t, func(c *rundesk.Config) {
		c.Storage, c.DefaultStorage, c.Lease = map[string]rundesk.Storage{"s3": storage}, "s3", 6*time.Second
	}), server
}

func TestResultsGoToS3AndEarlierOnesStillOpen(t *testing.T) {
	t.Parallel()
	w, server := newS3World(t)
	token := w.token("nora", "acme")
	result := func(id string) *webtest.Page {
		return w.callJSON(token, http.MethodGet, "/v1/executions/"+id+"/result", "")
	}
	before := w.process(func(c *rundesk.Config) { c.Storage, c.DefaultStorage, c.Queue = nil, "", "before" })
	w.work(before)
	call := rundesk.Call{Action: "orders.export", As: email("nora"), Tenant: "acme", IDs: []string{"3"}, Input: url.Values{"format": {"csv"}}}
	earlier := w.awaitEnd(must(before.Dispatch(t.Context(), nil, call))(t).RunID)
	later := w.finished(w.as("nora"), "export", "1")
	equal(t, "objects", server.Keys(t), w.texts("SELECT file_id FROM rundesk.run_files WHERE run_id = ?", later))
	equal(t, "the later result", listsOrders(string(result(later).Want(http.StatusOK).Body), ""), "1")

	server.Break(s3test.Refuse)
	equal(t, "the earlier result", listsOrders(string(result(earlier).Want(http.StatusOK).Body), ""), "3")
	result(later).Want(http.StatusServiceUnavailable).Says("body", "The file storage is not available.").Omits(server.URL)
	failed := w.finished(w.as("nora"), "export", "1")
	page := w.signIn("nora").Get("/t/acme/runs/"+failed).Says("main", "The result was not stored, because the file storage is not available.")

	server.Mend()
	result(later).Want(http.StatusOK)
	page.Press("Retry what did not succeed", nil).Follow().Ends("Completed")
	check(t, w.engine.Dispatcher.Runs.ExpireRuns(t.Context(), 0))
	must(w.engine.Dispatcher.Storage.Sweep(t.Context()))(t)
	equal(t, "objects once their runs have expired", server.Keys(t), nil)
}

func TestAnImportWaitsForS3AndAnUploadSaysWhyItFailed(t *testing.T) {
	t.Parallel()
	w, server := newS3World(t)
	form := must(w.as("nora").FormNamed(access.Reference{Name: "orders.import"}))(t)
	form.Token = uuid.NewString()
	file := must(form.Upload(form.Action.SheetField(), "orders.csv", "text/csv", strings.NewReader("id,note\n1,imported\n")))(t)
	id := must(form.Submit(service.Submission{Input: forms.Values{"file": {file}}, StartAt: inAnHour()}))(t).Run.ID

	server.Break(s3test.HangUp)
	nora := w.signIn("nora")
	nora.Get("/t/acme/orders/actions/import").Follow().Upload(nil, webtest.TextFile("file", "more.csv", "id,note\n3,more\n")).
		Want(http.StatusUnprocessableEntity).Says("main", "was not stored, because the file storage is not available")
	w.exec("UPDATE rundesk.runs SET scheduled_at = now()")
	w.exec("UPDATE rundesk.river_job SET scheduled_at = now()")
	await.Until(t, "the run says what it waits for", func() bool {
		return strings.Contains(nora.Get("/t/acme/runs/"+id).Words("main"), "Waiting for the file storage")
	})
	server.Mend()
	equal(t, "the run", must(w.as("nora").Runs().Get(w.awaitEnd(id)))(t).State, models.Completed)
	equal(t, "the note", w.texts("SELECT note FROM orders WHERE id = 1"), []string{"imported"})
}

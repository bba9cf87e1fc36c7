//go:build unix

package release_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// This follows docs/upgrading.md.
func TestAnUpgradeCanBeRolledBackAndMadeAgain(t *testing.T) {
	d := halfDeployed(t)
	d.exec("UPDATE orders SET status = 'paid', tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme')")
	d.old.Stop(t, syscall.SIGTERM)

	t.Log("this release leaves runs that the one before does not know: one done, one paused part-way, and two queued")
	current, _ := d.serve(d.program)
	refund := d.ask("call orders.refund --ids 1,2 --input reason=broken")
	d.awaitCompleted(refund)
	trial := d.ask("call orders.archive --ids 3,4,5 --input reason=old --try-first 1")
	await.Until(t, "the trial pauses", func() bool { return d.holds("SELECT state = 'paused' FROM rundesk.runs WHERE id = ?", trial) })
	current.Stop(t, syscall.SIGTERM)
	queued, unwanted := d.ask("call orders.close --ids 6"), d.ask("call orders.close --ids 7")

	t.Log("the release before starts again, shows them, and does work of its own")
	d.old, d.address = d.serve(d.released)
	v := webtest.SignIn(t, d.address, "manager@acme.example", password)
	for _, page := range []string{"", "/orders", "/orders/1", "/orders/3", "/runs", "/approvals", "/runs/" + refund, "/runs/" + trial, "/runs/" + queued} {
		v.Get("/t/acme" + page).Want(http.StatusOK)
	}
	webtest.SignIn(t, d.address, admin, password).Get("/t/acme/audit").Says("tbody", "Refund 2 orders")
	v.Get("/t/acme/orders").Press("Archive", url.Values{"ids": {"8", "9"}}).Follow().Submit(url.Values{"reason": {"old"}}).Follow().Ends("Completed")
	d.run(d.released, "runs", "cancel", unwanted)
	d.want("SELECT started_at IS NULL FROM rundesk.runs WHERE id = ?", queued)
	const statuses = "SELECT string_agg(left(status, 1), '' ORDER BY id) = ? FROM orders WHERE id <= 9"
	d.want(statuses, "rrappppaa")
	d.old.Stop(t, syscall.SIGTERM)

	t.Log("this release comes back, finishes its runs, and can still undo")
	d.serve(d.program)
	d.run(d.program, "runs", "go-on", trial)
	for _, id := range []string{trial, queued, d.ask("runs undo " + refund)} {
		d.awaitCompleted(id)
	}
	d.want(statuses, "ppaaaapaa")
}

func TestTheReleasedSampleBuildsAndRunsOnThisLibrary(t *testing.T) {
	s, database := withReleasedSource(t)
	s.run(buildReleased(s), "seed", "--orders", "300", "--password", password)

	library, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// In a module of its own, which reaches only what any application can.
	own, program := s.in(filepath.Join(s.dir, "source/cmd/shop")), filepath.Join(s.dir, "upgraded")
	own.run("sh", "-c", `rm *_test.go && cp "$0/go.sum" . && go mod init example.com/shop`, library)
	own.run("go", "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+library)
	own.run("go", "build", "-mod=mod", "-o", program, ".")

	_, address := s.serve(program)
	d := &deploy{shell: s, db: pgtest.Open(t, database), program: program}
	d.exec("UPDATE orders SET status = 'paid'")
	v := webtest.SignIn(t, address, "manager@acme.example", password)
	for _, page := range []string{"", "/customers", "/products", "/orders/1", "/runs", "/approvals"} {
		v.Get("/t/acme" + page).Want(http.StatusOK)
	}
	v.Get("/t/acme/orders").Press("Archive", url.Values{"ids": {"1", "2"}}).Follow().Submit(url.Values{"reason": {"old"}}).Follow().Ends("Completed")
	d.want("SELECT count(*) = 2 FROM orders WHERE status = 'archived'")

	d.exec("UPDATE products SET price = 100")
	reprice := d.ask("call products.reprice --all --input percent=10")
	d.awaitCompleted(reprice)
	d.want("SELECT price = 110 FROM products WHERE id = 1")
	d.awaitCompleted(d.ask("runs undo " + reprice))
	d.want("SELECT bool_and(price = 100) FROM products")

	export := d.ask("call orders.export --ids 1,2")
	d.awaitCompleted(export)
	if file := d.run(program, "runs", "result", export); strings.Count(file, "archived") != 2 {
		t.Errorf("the export holds %s", file)
	}
}

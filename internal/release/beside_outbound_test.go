//go:build unix

package release_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/chaos/child"
	"github.com/rundesk/rundesk/internal/testkit/s3test"
)

func TestWhatTheReleaseBeforeRecordsIsSentAndItsHistoryIsNot(t *testing.T) {
	d := halfDeployed(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	d.exec("UPDATE products SET sku = 'S' || id, tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme')")
	const reprice = "call products.reprice --ids 1 --input percent=10"
	d.awaitCompleted(d.ask(reprice))

	d.env = append(d.env, "RUNDESK_WEBHOOK_URL="+receiver.URL, "RUNDESK_WEBHOOK_SECRET=whsec_b25seSBmb3IgdGVzdHMsIGFuZCBsb25nIGVub3VnaA==")
	id := d.ask(reprice)
	d.awaitCompleted(id)
	t.Cleanup(child.Start(t, d.program, d.env, "worker").Kill)
	await.Until(t, "its two events are delivered", func() bool {
		return d.holds(`SELECT count(*) = 2 AND bool_and(run_id = ? AND state = 'delivered')
			FROM rundesk.deliveries JOIN rundesk.audit_log AS entry ON entry.id = entry_id`, id)
	})
}

func TestTheReleaseBeforeLeavesAFileInS3Alone(t *testing.T) {
	d := halfDeployed(t)
	server := s3test.New()
	server.Start()
	defer server.Close()
	d.env = append(d.env, "SHOP_S3_ENDPOINT="+server.URL, "SHOP_S3_BUCKET="+s3test.Bucket, "SHOP_S3_REGION="+s3test.Region,
		"SHOP_S3_ACCESS_KEY="+s3test.AccessKey, "SHOP_S3_SECRET_KEY="+s3test.SecretKey)
	sheet := filepath.Join(t.TempDir(), "products.csv")
	if err := os.WriteFile(sheet, []byte("sku,name,price,stock\nFROM-S3,Kettle,10,1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	id := d.ask("call products.import --file file=" + sheet)
	d.want("SELECT backend = 's3' FROM rundesk.files")
	d.leftToUs(id)
	d.want("SELECT count(*) = 1 FROM products WHERE sku = 'FROM-S3'")

	// It sweeps as it starts, and so meets both files.
	d.old.Stop(t, syscall.SIGTERM)
	d.exec(`DELETE FROM rundesk.run_files; INSERT INTO rundesk.files (id, backend, name, content_type, owner_id)
		VALUES (gen_random_uuid(), 'postgres', '', '', '')`)
	t.Cleanup(child.Start(t, filepath.Join(filepath.Dir(d.program), "released"), d.env, "worker").Kill)
	await.Until(t, "it has swept its own file alone", func() bool { return d.holds("SELECT array_agg(backend) = '{s3}' FROM rundesk.files") })
	d.want("SELECT size IS NOT NULL FROM rundesk.files")
}

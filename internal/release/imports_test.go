//go:build unix

package release_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// sheet writes a file, and returns the command that imports it.
func (d *deploy) sheet(content string) string {
	d.Helper()
	path := filepath.Join(d.TempDir(), "products.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		d.Fatal(err)
	}
	return "call products.import --file file=" + path
}

func TestTheReleaseBeforeLeavesNewImportsAndExportsAlone(t *testing.T) {
	d := halfDeployed(t)
	const executions, asManager = "/v1/executions/", " --as manager@acme.example --tenant acme"

	t.Log("the built-in import, which has the run type of its PerRow work")
	d.exec("ALTER TABLE products ADD CONSTRAINT spared CHECK (sku <> 'N2')")
	id := d.ask(d.sheet("sku,name,price\nN1,Mug,1\nN2,Cup,2\n"))
	d.leftToUs(id)
	d.want("SELECT kind = 'import+journal+lanes' AND records_created = 1 AND failed = 1 FROM rundesk.runs WHERE id = ?", id)
	d.exec("ALTER TABLE products DROP CONSTRAINT spared")
	for _, followUp := range []string{"/retry", "/undo"} {
		if reply := d.oldPost("manager", executions+id+followUp); reply.Status < http.StatusBadRequest {
			t.Errorf("its %s gave %d", followUp, reply.Status)
		}
	}
	d.want("SELECT count(*) = 1 FROM rundesk.runs")

	t.Log("PerRow work on a file that it would read in another way")
	id = d.ask(d.sheet("'sku','name','price'\n'N3','Jug, large',3\n") + " --start-at " + time.Now().Add(time.Hour).Format(time.RFC3339))
	d.exec(`UPDATE rundesk.runs SET kind = 'per_row+revised', undo_for_ms = 0, scheduled_at = NULL WHERE finished_at IS NULL;
		UPDATE rundesk.river_job SET scheduled_at = now() WHERE finalized_at IS NULL`)
	d.leftToUs(id)
	d.want("EXISTS (SELECT FROM products WHERE sku = 'N3' AND name = 'Jug, large')")

	t.Log("an export with chosen columns")
	id = d.ask("call products.export --all --input columns=sku")
	d.leftToUs(id)

	t.Log("a sorted export, which it performs in that order")
	id = d.ask("call products.export --all --sort=-sku")
	d.awaitCompleted(id)
	if file := d.run(d.program, strings.Fields("runs result "+id+asManager)...); !strings.Contains(file, "N3") || strings.Index(file, "\nN3,") > strings.Index(file, "\nN1,") {
		t.Errorf("the file is %q", file)
	}
}

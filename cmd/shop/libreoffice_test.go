//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// office is LibreOffice with a profile of its own, set to one locale.
type office struct {
	t       *testing.T
	profile string
	// language is the locale's number, and delimiter the code of the character that its CSV files have.
	language, delimiter int
}

func newOffice(t *testing.T, locale string, language, delimiter int) office {
	const settings = `<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">` +
		`<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>%s</value></prop></item></oor:items>`
	o := office{t, t.TempDir(), language, delimiter}
	o.must(os.Mkdir(filepath.Join(o.profile, "user"), 0o700))
	o.must(os.WriteFile(filepath.Join(o.profile, "user", "registrymodifications.xcu"), fmt.Appendf(nil, settings, locale), 0o600))
	return o
}

func (o office) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

// resave opens a file and saves it in a format. It recognises dates and the like in CSV, and saves cells as they show.
func (o office) resave(file []byte, from, to string) []byte {
	o.t.Helper()
	source, out := filepath.Join(o.t.TempDir(), "products."+from), o.t.TempDir()
	o.must(os.WriteFile(source, file, 0o600))
	const textFilter = "Text - txt - csv (StarCalc):%d,34,76,1,,%d,false,true,true"
	args := []string{"-env:UserInstallation=file://" + o.profile, "--headless"}
	if from == "csv" {
		args = append(args, "--infilter="+fmt.Sprintf(textFilter, ',', o.language))
	}
	target := to
	if to == "csv" {
		target += ":" + fmt.Sprintf(textFilter, o.delimiter, o.language)
	}
	output, err := exec.CommandContext(o.t.Context(), "soffice", append(args, "--convert-to", target, "--outdir", out, source)...).CombinedOutput()
	saved, readErr := os.ReadFile(filepath.Join(out, "products."+to))
	if err != nil || readErr != nil {
		o.t.Fatalf("soffice: %v, %v\n%s", err, readErr, output)
	}
	return saved
}

func TestAnExportThatLibreOfficeSavesAgainChangesNothing(t *testing.T) {
	slowtest.Skip(t)
	if _, err := exec.LookPath("soffice"); err != nil && os.Getenv("CI") == "" {
		t.Skip("LibreOffice is not installed")
	}
	t.Parallel()
	s := servePages(t)
	s.exec(`INSERT INTO products (tenant_id, sku, name, price, stock, available_on) VALUES
		(1, '00099', '=SUM(1+1)', 75.63, 3, '2026-04-03'), (1, '+4412345', 'Größe; Conceição', 1000.99, 1000, NULL),
		(1, '1E5', E'two\nlines, "quoted"', 9999999999.99, 0, '1999-12-31'), (1, '12345678901234567890', '''quoted', 0, 1, NULL),
		(1, '3-4', '#N/A', 1.10, 1, '2026-11-12'), (1, '1.10', '@home', 12.01, 1, NULL), (1, '1.2E+15', 'TRUE', 1.25, 1, NULL),
		(1, '1,5', 'WAHR', 0.05, 1, NULL), (1, 'MARCH1', '1. Mai', 1, 1, NULL), (1, 'OKT-12', '5 €', 1, 1, NULL);
		CREATE TABLE before AS SELECT xmin::text AS version, * FROM products`)
	v := s.as("staff@acme.example")
	formats, exports := []string{"xlsx", "csv"}, map[string][]byte{}
	for _, format := range formats {
		run := v.Get("/t/acme/products").Press("Export", url.Values{"all": {"1"}, "shown": nil}).Follow().
			Submit(url.Values{"format": {format}}).Follow().Ends("Completed")
		exports[format] = v.Get(run.Attrs("a[href*='/files/']", "href")[0]).Want(200).Body
	}
	for _, o := range []office{newOffice(t, "en-US", 1033, ','), newOffice(t, "de-DE", 1031, ';')} {
		price := map[int]string{',': ",1000.99,", ';': ";1000,99;"}[o.delimiter]
		for _, from := range formats {
			for _, to := range formats {
				saved := o.resave(exports[from], from, to)
				t.Logf("locale %d, from %s to %s", o.language, from, to)
				if from == "xlsx" && to == "csv" {
					if !bytes.Contains(saved, []byte(price)) {
						t.Errorf("the locale is not in force: there is no %s", price)
					}
					// Nothing then marks these two as text, and they are just what a damaged cell looks like.
					importProducts(v, saved).Ends("Completed with errors").Says("main", "18 of 20 rows").Says("#failures", "#N/A", "1.2E+15")
				} else {
					importProducts(v, saved).Ends("Completed")
				}
				s.wantRows("SELECT sku || '|' || name FROM (SELECT xmin::text, * FROM products EXCEPT TABLE before) AS changed", "")
				// Under another name, it is still known for that export.
				s.exec("UPDATE products SET stock = stock + 1 WHERE sku = '00099'")
				v.Get("/t/acme/products").Click("Import").Upload(nil, webtest.File{Field: "file", Name: "edited", Content: bytes.NewReader(saved)}).
					Says("#stale", "has changed since")
				s.exec("UPDATE products SET stock = stock - 1 WHERE sku = '00099'; UPDATE before SET version = (SELECT xmin::text FROM products WHERE id = before.id) WHERE sku = '00099'")
			}
		}
	}
}

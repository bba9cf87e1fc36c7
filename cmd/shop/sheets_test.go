//go:build unix

package main

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func importProducts(v *webtest.Visitor, file []byte) *webtest.Page {
	return v.Get("/t/acme/products").Click("Import").Upload(nil, webtest.File{Field: "file", Name: "products", Content: bytes.NewReader(file)}).
		Want(200).Submit(nil).Follow()
}

func TestExportingProductsAndImportingTheFileChangesNothing(t *testing.T) {
	t.Parallel()
	s := servePages(t)
	s.exec(`INSERT INTO products (tenant_id, sku, name, price, stock, available_on) VALUES
		(1, '00099', '=SUM(1+1)', 75.63, -3, '2026-04-03'), (1, '+4412345', 'Conceição', 1000.99, 1000, NULL),
		(1, '1E5', E'two\nlines, "quoted"', 9999999999.99, 0, '1899-12-31'), (1, '12345678901234567890', '''quoted', 0, 1, NULL),
		(1, '3-4', '#N/A', 1, 1, NULL), (1, 'Total', '@home', 1, 1, NULL), (1, '1.2E+15', 'TRUE', 1, 1, NULL),
		(1, 'two  spaces', '-1', 1, 1, NULL), (1, 'tab', E'a\tb;c', 1, 1, NULL);
		CREATE TABLE before AS SELECT xmin::text AS version, * FROM products`)
	v := s.as("staff@acme.example")
	for _, format := range []string{"csv", "xlsx"} {
		run := v.Get("/t/acme/products").Press("Export", url.Values{"all": {"1"}, "shown": nil}).Follow().
			Submit(url.Values{"format": {format}}).Follow().Ends("Completed")
		file := v.Get(run.Attrs("a[href*='/files/']", "href")[0]).Want(200).Body
		importProducts(v, file).Ends("Completed").Says("main", "all 19 rows")
		s.wantRows("SELECT sku || '|' || name FROM (SELECT xmin::text, * FROM products EXCEPT TABLE before) AS changed", "")
	}
}

func TestImportUpdatesBySKUWithinTheTenant(t *testing.T) {
	t.Parallel()
	s := servePages(t)
	s.exec("INSERT INTO products (tenant_id, sku, name, price, stock) VALUES (1, 'T1', 'Old', 1, 7), (2, 'T1', 'Theirs', 1, 7)")
	importProducts(s.as("staff@acme.example"), []byte("\ufeffsku;name;price\nT1;Conceição;1.000,99\nT2;New;2,5\nT3;Rounded;2,555\n")).
		Ends("Completed with errors").Says("#failures", "Row 4", "price (column C) must have at most 2 decimal places")
	s.wantRows("SELECT concat_ws(' ', tenant_id, sku, name, price, stock) FROM products WHERE sku IN ('T1', 'T2', 'T3') ORDER BY 1",
		"1 T1 Conceição 1000.99 7, 1 T2 New 2.50 0, 2 T1 Theirs 1.00 7")
}

func TestANegativeAmountIsExportedAsANumberAndAPhoneNumberAsText(t *testing.T) {
	t.Parallel()
	s := servePages(t)
	s.exec("UPDATE orders SET total = -75.63, note = '+4412345' WHERE id = 1")
	run := s.bulk("Export", "1", url.Values{"format": {"csv"}}).Ends("Completed")
	file := s.as("manager@acme.example").Get(run.Attrs("a[href*='/files/']", "href")[0]).Want(200).Body
	if !bytes.Contains(file, []byte(",-75.63,")) || !bytes.Contains(file, []byte(",'+4412345")) {
		t.Errorf("the file is %q", file)
	}
}

func callNamesSheetOption(in *installation) {
	in.seed(pgtest.URL(in.T), "10")
	file := filepath.Join(in.TempDir(), "products.csv")
	if err := os.WriteFile(file, []byte("sku,name,price,available_on\nT1,Mug,1,03/04/2026\n"), 0o600); err != nil {
		in.Fatal(err)
	}
	call := []string{"call", "products.import", "--as", operator, "--tenant", "acme", "--file", "file=" + file, "--wait"}
	if output := in.run(1, call...); !strings.Contains(output, "format.available_on must be given, as one of day-first, month-first") {
		in.Errorf("the refusal does not name the option: %s", output)
	}
	in.run(0, append(call, "--sheet", "format.available_on=day-first")...)
	if in.count("SELECT count(*) FROM rundesk.runs") != 1 || in.count("SELECT count(*) FROM products WHERE sku = 'T1' AND available_on = '2026-04-03'") != 1 {
		in.Error("want one run, which makes T1 available on 3 April")
	}
}

//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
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
		(1, '00099', '=SUM(1+1)', 75.63, 3, '2026-04-03'), (1, '+4412345', 'Conceição', 1000.99, 1000, NULL),
		(1, '1E5', E'two\nlines, "quoted"', 9999999999.99, 0, '1899-12-31'), (1, '12345678901234567890', '''quoted', 0, 1, NULL),
		(1, '3-4', '#N/A', 1, 1, NULL), (1, 'Total', '@home', 1, 1, NULL), (1, '1.2E+15', 'TRUE', 1, 1, NULL),
		(1, 'two  spaces', '-1', 1, 1, NULL), (1, 'tab', E'a\tb;c', 1, 1, NULL);
		CREATE TABLE before AS SELECT xmin::text AS version, * FROM products`)
	v := s.as("staff@acme.example")
	for _, format := range []string{"csv", "xlsx"} {
		run := v.Get("/t/acme/products").Press("Export", url.Values{"all": {"1"}, "shown": nil}).Follow().
			Submit(url.Values{"format": {format}}).Follow().Ends("Completed")
		file := v.Get(run.Attrs("a[href*='/files/']", "href")[0]).Want(200).Body
		importProducts(v, file).Ends("Completed").Says("main", "Imported 19 of 19 rows: 0 new, 0 changed, 19 unchanged.")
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

func TestAnExportOfAllTenantsOverwritesNothing(t *testing.T) {
	t.Parallel()
	s := servePages(t)
	s.exec("INSERT INTO products (tenant_id, sku, name, price, stock) VALUES (1, 'T1', 'Ours', 1, 7), (2, 'T1', 'Theirs', 2, 8), (2, 'T2', 'Also theirs', 2, 8)")
	admin := s.as("admin@example.com")
	run := admin.Get("/admin/products").Press("Export", url.Values{"all": {"1"}, "shown": nil}).Follow().Submit(nil).Follow().Ends("Completed")
	file := admin.Get(run.Attrs("a[href*='/files/']", "href")[0]).Want(200).Body
	importProducts(s.as("staff@acme.example"), file).Ends("Completed with errors").Says("main", "0 new, 0 changed", "belongs to another tenant")
	s.wantRows("SELECT (succeeded = (SELECT count(*) FROM products WHERE tenant_id = 1))::text FROM rundesk.runs WHERE action = 'import'", "true")
	s.wantRows("SELECT concat_ws(' ', tenant_id, sku, name) FROM products WHERE sku IN ('T1', 'T2') ORDER BY 1", "1 T1 Ours, 2 T1 Theirs, 2 T2 Also theirs")
}

func TestTheCheckPageListsChangesForItsMakerAndTheRunIsHeldToThem(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := servePages(t)
	s.exec("INSERT INTO products (tenant_id, sku, name, price, stock) VALUES (1, 'T1', 'One', 1, 7), (1, 'T2', 'Two', 2, 7), (1, 'T3', 'Three', 3, 7)")
	file := "sku,name,price\nT1,,1.75\nT2,,2.75\nT3,,3\nT4,,4\n"
	for i := range 300 {
		file += fmt.Sprintf("N%d,New,1\n", i)
	}
	v := s.as("staff@acme.example")
	check := v.Get("/t/acme/products").Click("Import").Upload(nil, webtest.File{Field: "file", Name: "products", Content: strings.NewReader(file)}).Want(200).
		Says("#changes", "300 new, 2 changed, 1 unchanged, 1 with problems", "One (T1)", "Price: 1.00 → 1.75", "is required for a new product").
		Says("#problems", "At least 1 row will fail", "Row 5: name (column B) is required for a new product")
	links := check.Attrs("#changes p a", "href")
	v.Get(links[0]).Want(200).Says("main", "Price: 2.00 → 2.75").Click("Next").Want(200).Says("main", "SKU: N").Omits("2.75")
	values := string(v.Get(links[1]).Want(200).Body)
	if !strings.Contains(values, "One (T1),price,1.00,1.75") || !strings.Contains(values, "305,created,,,sku,,N299") {
		t.Errorf("the download is %s", values)
	}
	for _, link := range links {
		s.as("manager@acme.example").Get(link).Want(404)
	}
	s.exec("UPDATE products SET price = 9 WHERE sku = 'T2'")
	check.Submit(nil).Follow().Ends("Completed with errors").Says("main", "300 new, 1 changed, 1 unchanged", "has changed since the file was checked")
	s.wantRows("SELECT price::text FROM products WHERE sku IN ('T1', 'T2') ORDER BY sku", "1.75, 9.00")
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
	var previewed struct {
		Preview struct{ Check struct{ ID string } }
	}
	output := in.run(0, append(call, "--sheet", "format.available_on=day-first", "--preview")...)
	if err := json.NewDecoder(strings.NewReader(output[max(0, strings.Index(output, "{")):])).Decode(&previewed); err != nil {
		in.Fatal(err)
	}
	listed := in.run(0, "runs", "check", previewed.Preview.Check.ID, "--as", operator, "--tenant", "acme")
	if !strings.Contains(listed, `"created": 1`) || !strings.Contains(listed, `"after": "2026-04-03"`) {
		in.Errorf("the check is %s", listed)
	}
	in.run(0, append(call, "--sheet", "format.available_on=day-first")...)
	if in.count("SELECT count(*) FROM rundesk.runs") != 1 || in.count("SELECT count(*) FROM products WHERE sku = 'T1' AND available_on = '2026-04-03'") != 1 {
		in.Error("want one run, which makes T1 available on 3 April")
	}
}

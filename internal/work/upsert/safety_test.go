package upsert_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

func TestANumberThatItsColumnWouldRoundFailsItsRow(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{
		"a column": "SELECT", "a domain": "CREATE DOMAIN cents AS numeric(6, 2); CREATE DOMAIN cost AS cents; ALTER TABLE films ALTER price TYPE cost",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, byCode(), sql)
			file := upload("code,title,price\nA,,1.005\nB,,2.5000\nC,c,0.25\nD,d,0.004\n")
			d.check(file, [4]int64{1, 1, 0, 2})
			d.submit(file, tally{1, 1, 0}, failing{"2": "price (column C) must have at most 2 decimal places", "5": "2 decimal places"})
			d.expect("SELECT code, price FROM films WHERE tenant_id = 1 ORDER BY code", "(A,1.50) (B,2.50) (C,0.25)")
		})
	}
	newDesk(t, byCode(), "ALTER TABLE films ALTER price TYPE numeric(6)").submit(upload("code,price\nA,7.5\nB,7.0\n"), tally{0, 1, 0}, failing{"2": "whole number"})
	newDesk(t, byCode(), "ALTER TABLE films ALTER price TYPE numeric").submit(upload("code,price\nA,7.12345\n"), tally{0, 1, 0}, nil)
}

func TestAnExportedMaskIsNotWrittenOverItsValue(t *testing.T) {
	t.Parallel()
	resource := byCode()
	resource.Columns[1].Text = func(f *film) string { return f.Title[:1] + "***" }
	resource.Columns[3].Text = func(f *film) string { return decimal.New(int64(f.Stock), -1).StringFixed(1) }
	d := newDesk(t, resource)
	d.submit(upload("code,title,price,stock\nA,A***,1.50,1.0\nB,Bravo,2,2.0\n"), tally{0, 1, 1}, nil)
	d.expect("SELECT title, stock FROM films WHERE tenant_id = 1 ORDER BY code", "(Alpha,10) (Bravo,20)")
}

func TestAKeyThatIsStoredDecomposedIsMatched(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode(), "UPDATE films SET code = code || U&'\\0301' WHERE tenant_id = 1", "UPDATE films SET code = U&'E\\0301' WHERE id = 2")
	d.submit(upload("code,title,price\nA\u0301,a,1\n\u00c9,e,1\n\u00d3,o,1\n"), tally{1, 2, 0}, nil)
	d.expect("SELECT length(code), title FROM films WHERE tenant_id = 1 ORDER BY id", "(2,a) (2,e) (1,o)")
}

func TestARowThatHadAProblemOverwritesNothingThatChangedSinceTheCheck(t *testing.T) {
	t.Parallel()
	d := newDesk(t, byCode())
	call := upload("code,title,price,language\nA,,7,Irish\nB,,7,Irish\nC,,7,\nD,d,7,Irish\n")
	d.check(call, [4]int64{0, 0, 0, 4})
	call.Meanwhile = func() {
		d.exec(`INSERT INTO languages (tenant_id, code, name) VALUES (1, 9, 'Irish');
			UPDATE films SET stock = 99 WHERE id = 1;
			UPDATE films SET price = 8 WHERE id = 2;
			INSERT INTO films (tenant_id, code, title, price, rating, created_at, updated_at) VALUES (1, 'C', 'Theirs', 9, 'G', now(), now())`)
	}
	d.submit(call, tally{1, 1, 0}, failing{"3": "has changed since the file was checked", "4": "matched this row to no film"})
	d.expect("SELECT code, price FROM films WHERE tenant_id = 1 ORDER BY code", "(A,7.00) (B,8.00) (C,9.00) (D,7.00)")
}

type carelessRow struct {
	Code  string `form:"code,required"`
	Title string `form:"title,required"`
}

func (r carelessRow) Validate(_ context.Context, f ix.Form) error {
	switch r.Title {
	case "errs":
		return errors.New("not for staff")
	case "panics":
		panic("not for staff")
	case "aborts":
		f.DB.Exec("SELECT 1 / 0")
		return ix.Invalid("title", "is no good")
	}
	return f.DB.Exec("SELECT").Error
}

func TestWhateverValidateDoesWrongIsAProblemOfItsRowAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t, films(ix.Import[film, carelessRow]("films.import", ix.MatchBy("code"))))
	file := upload("code,title\nC,errs\nD,panics\nE,aborts\nA,fine\n")
	for _, row := range d.check(file, [4]int64{0, 1, 0, 3}) {
		if strings.Contains(row.Reason, "not for staff") {
			t.Errorf("row %d says %q", row.Number, row.Reason)
		}
	}
	d.submit(file, tally{0, 1, 0}, failing{"2": "unexpected", "3": "unexpected", "4": "is no good"})
}

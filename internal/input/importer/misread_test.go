package importer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"

	"github.com/rundesk/rundesk/internal/input/sheets"
)

var keyed = formOf[struct {
	Code  string           `form:"code,required,unique"`
	Name  string           `form:"name"`
	Price *decimal.Decimal `form:"price"`
}]()

func TestOtherWaysToWriteAFile(t *testing.T) {
	for _, c := range []struct {
		name, file, options string
		want                []string
	}{
		{"single quotes", "'sku';'name'\n'K1';'Pot; it''s red'", "", []string{"K1¦Pot; it's red"}},
		{"backslashes", "sku,name\nK1,\"Hose 1/2\\\" long\"\nK2,\"a\\\\b\"", "", []string{`K1¦Hose 1/2" long`, `K2¦a\b`}},
		{"a backslash far down", "sku,name\n" + strings.Repeat("K,x\n", 200) + `L,"3\" pot"`, "", append(slices.Repeat([]string{"K¦x"}, 200), `L¦3" pot`)},
		{"a path before a closing quote", "sku,name\nK1,\"C:\\pots\\\"\nK2,\"x\"", "", []string{`K1¦C:\pots\`, "K2¦x"}},
		{"a stray quote", "sku,name,stock\nK1,\"Tall pot,1\nK2,\"Lid, red\",2\nK3,Hose 2\",3", "quote=one-line",
			[]string{`K1¦"Tall pot¦1`, "K2¦Lid, red¦2", `K3¦Hose 2"¦3`}},
		{"an address", "sku,name\nK1,\"4 Mill Lane\nLeeds, LS1\"", "", []string{"K1¦4 Mill Lane\nLeeds, LS1"}},
		{"columns lined up with spaces", "sku  name       stock\nK1   \"Tall pot\" 3\nK22  Lid        4", "", []string{"K1¦Tall pot¦3", "K22¦Lid¦4"}},
		{"no column names", "K1,3\nK2,4", "header_row=none&column.sku=A&column.stock=B", []string{"K1¦3", "K2¦4"}},
		{"units", "sku,Price (GBP),Stock [pcs],Available on (YYYY-MM-DD)\nK1,2,3,2031-05-06", "", []string{"K1¦2¦3¦2031-05-06"}},
		{"a currency with no brackets", "sku,Price in CZK\nK1,2", "", []string{"K1¦2"}},
		{"a plain header before one with a unit", "sku,Price (USD),price\nK1,2,3", "", []string{"K1¦3"}},
		{"remarks that change the meaning", "sku,Price (cents),Stock (reserved),Weight (lb)\nK1,200,3,4", "", []string{"K1"}},
		{"accounting zeros", "sku;price;stock;weight\nK1; $-   ; - ; –   € \nK2;--;;", "", []string{"K1¦0¦0¦0", `row 3: price (column B): "--" is not a number.`}},
	} {
		t.Run(c.name, func(t *testing.T) { wantRows(t, imported(t, products, c.file, c.options), c.want...) })
	}
}

func TestALayoutInDoubtIsAsked(t *testing.T) {
	for _, c := range []struct{ file, name, text string }{
		{"sku,name,stock\nK1,x,1\nK2,\"Tall pot,1\nK3,Lid,2\nK4,Hose 2\",3", "quote", "In row 3, column B starts with a quotation mark that takes in 3 lines"},
		{"sku;name;stock\nK1;\"Tall pot;1\nK2;Hose;2\"", "quote", "In row 2, column B"},
		{"sku,name\n'K1','Pot'\n'K2','Lid'", "quote", "column A are in single quotes"},
		{"K1,Pot,3\nK2,Lid,4", "header_row", "Row 1 may be a record"},
		{"ref label\nK1 Pot\nK2 Lid", "delimiter", "2 that are separated by spaces"},
		{"a,b;c\nd,e;f", "delimiter", "Two delimiters"},
	} {
		forPerson, err := Inspect(t.Context(), strings.NewReader(c.file), int64(len(c.file)), products, nil, Choices{Attended: true})
		must(t, err)
		// A script is asked only where whole records would be lost.
		forScript := inspect(t, products, c.file, "")
		if isAsked := len(forScript.Questions) > 0; isAsked != strings.Contains(c.file, "Tall pot") || !isAsked && len(forScript.Plan.Warnings) == 0 {
			t.Errorf("%q: a script gets %+v and %v", c.file, forScript.Questions, forScript.Plan.Warnings)
		}
		questions := forPerson.Questions
		if len(questions) != 1 || questions[0].Name != c.name || !strings.Contains(questions[0].Text.String(), c.text) {
			t.Errorf("%q: got %+v", c.file, questions)
			continue
		}
		for _, answer := range questions[0].Answers {
			if again := inspect(t, products, c.file, c.name+"="+answer.Value).Questions; len(again) > 0 {
				t.Errorf("%q: after %s, got %+v", c.file, answer.Value, again)
			}
		}
	}
}

func TestWhatIsAssumedOrLeftOutIsAWarning(t *testing.T) {
	for _, c := range []struct{ file, options, want string }{
		{"sku,name\nK1,x", "", ""},
		{"sku,name\nK1,k\xf8eslo", "", "assumed to be windows-1252"},
		{"sku,name\nK1,k\xf8eslo", "encoding=windows-1250", ""},
		{"sku,prise,,,Stock (old)\nK1,1,,x,2", "", "Not imported: prise, Column D, Stock (old)."},
		{"Pot,red\nLid,blue", "column.sku=A&column.name=B", "Row 1 is taken for the column names"},
		{"K0,Pot,1\nsku,name,stock\nK1,Lid,2", "", "Row 1 may be a record, but is above the column names in row 2"},
	} {
		report := inspect(t, products, c.file, c.options)
		warnings := report.Plan.Warnings
		if !report.Ready() || len(warnings) != min(len(c.want), 1) || !strings.Contains(fmt.Sprint(warnings), c.want) {
			t.Errorf("%q: got %q, %v", c.file, warnings, report.Questions)
		}
	}
}

func TestRowsWithOneKeyAllFail(t *testing.T) {
	const both = "Rows 2 and 4 have the same code (column A). Keep one of them."
	wantRows(t, imported(t, keyed, "code,name\nK1,Pot\nk1,Lid\n K1 ,Hose\nK1,Tap\n,a\n,b", ""),
		"row 2: "+both, "k1¦Lid", "row 4: "+both, "row 5: Rows 2 and 5", "row 6: code (column A) is required", "row 7: code (column A) is required")
	wantRows(t, imported(t, keyed, "code\nN\u00d6\nK\nNO\u0308", ""), "row 2: "+both, "K", "row 4: "+both)
	wantRows(t, imported(t, keyed, "code,name\nNO\u0308,o\u0308", ""), "N\u00d6¦o\u0308")

	pair := formOf[struct {
		Shop int    `form:"shop,unique"`
		Code string `form:"code,unique"`
	}]()
	wantRows(t, imported(t, pair, "shop,code\n1,11\n11,1\n01,11", ""), "row 2: Rows 2 and 4 have the same shop (column A), code (column B)", "11¦1", "row 4: Rows 2 and 4")

	report := inspect(t, keyed, "code\n"+strings.Repeat("K\n", MaxRepeated+1), "")
	if report.Ready() || !strings.Contains(report.Blockers[0].Text.String(), "More than 1,000 rows have the same code (column A) as another, such as rows 2 and 3") {
		t.Errorf("got %v", report.Blockers)
	}
}

func TestRepeatsAreFoundAmongMoreKeysThanMemoryHolds(t *testing.T) {
	keys := newKeyLog(open(t, keyed, "code\nK", ""))
	defer keys.close()
	const distinct, again = keysInMemory + 1, 20
	for i := range distinct + again {
		must(t, keys.add(sheets.Row{Number: i + 2, Cells: []sheets.Cell{{Text: fmt.Sprint("K", i%distinct)}}}))
	}
	repeated, err := keys.repeats(t.Context())
	must(t, err)
	for row := 2; row < again+2; row++ {
		if len(repeated) != 2*again || repeated[row] != row+distinct || repeated[row+distinct] != row {
			t.Fatalf("got %v", repeated)
		}
	}
}

// formattedBook has codes that are numbers in a format, and prices that were calculated.
func formattedBook(t *testing.T) string {
	book := excelize.NewFile()
	defer book.Close()
	for i, row := range [][]any{{"code", "price"}, {7}, {2.5, 4.98999999999069}, {2.5, 3}} {
		must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	must(t, book.SetCellDefault("Sheet1", "B2", "9.989999999999995"))
	for at, format := range map[string]string{"A2": `"K-"000`, "A3": "0.00", "A4": "0.0", "B3": "0.00", "B4": `0.0" each"`} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		must(t, err)
		must(t, book.SetCellStyle("Sheet1", at, at, style))
	}
	file, err := book.WriteToBuffer()
	must(t, err)
	return file.String()
}

func TestAWorkbookIsReadAsItShows(t *testing.T) {
	file, want := formattedBook(t), []string{"K-007¦9.99", "2.50¦4.99", "2.5¦3"}
	wantRows(t, imported(t, keyed, file, ""), want...)
	wantRows(t, imported(t, keyed, failedFile(t, keyed, file, "", 2, 3, 4), ""), want...)
}

func TestAPlanWithNoRevisionReadsAsItDid(t *testing.T) {
	const columns = `"header_row":1,"columns":{"code":1,"name":-1,"price":2}},"header":["code","price"]}`
	for _, c := range []struct{ file, options, want string }{
		{formattedBook(t), `"worksheet":"Sheet1",`, "7¦9.98999999999999 2.5¦4.98999999999069 2.5¦3"},
		{"code,price\n'O\u0308',1\n\"K,1\nL\",2\nM,-", `"encoding":"utf-8","delimiter":"comma",`, "'O\u0308'¦1 K,1\nL¦2 " + `price (column B): "-" is not a number.`},
	} {
		var plan Plan
		must(t, json.Unmarshal([]byte(`{"choices":{`+c.options+columns), &plan))
		reader, err := Read(strings.NewReader(c.file), int64(len(c.file)), keyed, time.UTC, plan)
		must(t, err)
		var got []string
		for row, err := range reader.Rows() {
			must(t, err)
			got = append(got, strings.Join(slices.Concat(reader.Values(row)["code"], reader.Values(row)["price"]), "¦")+row.Problem.String())
		}
		must(t, reader.Close())
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

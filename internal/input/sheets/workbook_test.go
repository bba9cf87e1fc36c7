package sheets

import (
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func saved(t *testing.T, book *excelize.File, options ...excelize.Options) string {
	t.Helper()
	var file strings.Builder
	must(t, book.Write(&file, options...))
	must(t, book.Close())
	return file.String()
}

func TestFormatsGiveNumbersTheirMeaning(t *testing.T) {
	cases := []struct {
		value  any
		format string
		want   Cell
	}{
		{12.5, "General", Cell{Text: "12.5", Kind: Number}},
		{1.23e11, "0.00E+00", Cell{Text: "123000000000", Kind: Number}},
		{42, `"A-"0000`, Cell{Text: "42", Kind: Number, Shown: "A-0042"}},
		{42, `\N\o\.\ General`, Cell{Text: "42", Kind: Number, Shown: "No. 42"}},
		{2025550142, `\(000\)\ ###\-####`, Cell{Text: "2025550142", Kind: Number, Shown: "(202) 555-0142"}},
		{3.1, "0.00", Cell{Text: "3.1", Kind: Number, Shown: "3.10"}},
		{3.125, "0.00", Cell{Text: "3.125", Kind: Number}},
		{3.1, `"$"0.00`, Cell{Text: "3.1", Kind: Number}},
		{"x", `"A-"@`, Cell{Text: "x", Shown: "A-x"}},
		{-5, `#,##0.00 "days";[Red]\-#,##0.00`, Cell{Text: "-5", Kind: Number}},
		{5, `[$USD-409] 0.00`, Cell{Text: "5", Kind: Number}},
		{5, `0.00 USD`, Cell{Text: "5", Kind: Number}},
		{99, "00000", Cell{Text: "00099", Kind: Number}},
		{1234567, `00000\-0000`, Cell{Text: "00123-4567"}},
		{0.15, "0.0%", Cell{Text: "0.15", Kind: Number, Percent: true}},
		{46085, "dd/mm/yyyy", Cell{Text: "2026-03-04", Kind: Date}},
		{46085, `[$-409]mmmm\ d\,\ yyyy;@`, Cell{Text: "2026-03-04", Kind: Date}},
		{46085.604166666664, "yyyy-mm-dd hh:mm", Cell{Text: "2026-03-04T14:30:00", Kind: Time}},
		{0.5, "h:mm AM/PM", Cell{Text: "12:00:00", Kind: Time}},
		{1.5, "[h]:mm", Cell{Text: "36:00:00", Kind: Time}},
		{59, "d/m/yy", Cell{Text: "1900-02-28", Kind: Date}},
		{60, "d/m/yy", Cell{Text: "########", Kind: ErrorValue}},
		{61, "d/m/yy", Cell{Text: "1900-03-01", Kind: Date}},
		{1e9, "d/m/yy", Cell{Text: "########", Kind: ErrorValue}},
		{true, "General", Cell{Text: "true", Kind: Bool}},
		{"00099", "@", Cell{Text: "00099"}},
	}
	book := excelize.NewFile()
	must(t, book.SetCellValue("Sheet1", "A1", "sku"))
	for i, c := range cases {
		at, _ := excelize.CoordinatesToCellName(1, i+2)
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
		must(t, err)
		must(t, book.SetCellValue("Sheet1", at, c.value))
		must(t, book.SetCellStyle("Sheet1", at, at, style))
	}
	_, rows, err := readAll(saved(t, book), Options{}, nil)
	must(t, err)
	for i, c := range cases {
		if got := rows[i].Cells[0]; got != c.want {
			t.Errorf("%v as %s: got %+v, want %+v", c.value, c.format, got, c.want)
		}
	}
}

func TestBothDateSystems(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		book := excelize.NewFile()
		must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
		must(t, book.SetSheetCol("Sheet1", "A1", &[]any{"on", time.Date(2026, 3, 4, 14, 30, 0, 0, time.UTC)}))
		s, rows, err := readAll(saved(t, book), Options{}, nil)
		must(t, err)
		if got := sketch(s, rows); got != "1:on 2:2026-03-04T14:30:00" {
			t.Errorf("1904 is %t: got %q", from1904, got)
		}
	}
}

var rawCells = map[string]Cell{
	`<c><f>1+1</f><v>2</v></c>`:                                {Text: "2", Kind: Number},
	`<c t="str"><f>A1&amp;"x"</f><v>skux</v></c>`:              {Text: "skux"},
	`<c><f>1+1</f><v/></c>`:                                    {Text: "=1+1", Kind: ErrorValue},
	`<c><f>1-1</f><v>0</v></c>`:                                {Text: "0", Kind: Number},
	`<c><f>815.25</f><v>0</v></c>`:                             {Text: "=815.25", Kind: ErrorValue},
	`<c><f>A1*2</f><v>0.0</v></c>`:                             {Text: "=A1*2", Kind: ErrorValue},
	`<c><f>110-109.99</f><v>1.00000000000051E-2</v></c>`:       {Text: "0.01", Kind: Number},
	`<c><f>1/3</f><v>0.33333333333333331</v></c>`:              {Text: "0.3333333333333333", Kind: Number},
	`<c><v>1.00000000000001</v></c>`:                           {Text: "1.00000000000001", Kind: Number},
	`<c t="d"><v>2026-03-04T08:44:59.99999999</v></c>`:         {Text: "2026-03-04T08:45:00", Kind: Time},
	`<c t="d"><v>2026-03-04T23:59:59.99999999</v></c>`:         {Text: "2026-03-05", Kind: Date},
	`<c t="d"><v>08:44:59.99999999</v></c>`:                    {Text: "08:45:00", Kind: Time},
	`<c t="str"><v>'00099</v></c>`:                             {Text: "00099", Literal: true},
	`<c t="str"><v>'1. Mai</v></c>`:                            {Text: "1. Mai", Literal: true},
	`<c t="str"><v>'Tis</v></c>`:                               {Text: "'Tis"},
	`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`:                    {Text: "#DIV/0!", Kind: ErrorValue},
	`<c><v>0.14329266500000001</v></c>`:                        {Text: "0.143292665", Kind: Number},
	`<c t="d"><v>2026-03-04T00:00:00Z</v></c>`:                 {Text: "2026-03-04", Kind: Date},
	`<c t="s"><v>0</v></c>`:                                    {Text: "東京 <&>\r"},
	"<x:c\nnote='a>b' t = 'str'><!-- > --><x:v>a</x:v></x:c>":  {Text: "a"},
	`<c t="inlineStr"><is><t><![CDATA[a>&amp;]]></t></is></c>`: {Text: "a>&amp;"},
}

const richString = `<si><r><t>東</t></r><r><rPr><b/></rPr><t>&#x4EAC; &lt;&amp;&#62;_x000D_</t></r><rPh><t>トウ</t></rPh></si>`

func TestCellsAsProgramsStoreThem(t *testing.T) {
	for stored, want := range rawCells {
		_, rows, err := readAll(bookOf(t, headerRowXML+`<row/><row r="7">`+stored+"</row>", richString), Options{}, nil)
		must(t, err)
		if len(rows) != 1 || rows[0].Number != 7 || rows[0].Cells[0] != want {
			t.Errorf("%s: got %+v, want %+v", stored, rows, want)
		}
	}
}

func TestAZeroInAWorkbookThatWasNeverCalculatedIsNoResult(t *testing.T) {
	parts := bookParts(headerRowXML+`<row><c><f>A1*2</f><v>0</v></c><c><f>1+1</f><v>2</v></c><c><v>0</v></c></row>`, "")
	parts["xl/workbook.xml"] = strings.Replace(parts["xl/workbook.xml"], "</workbook>", `<calcPr fullCalcOnLoad="1"/></workbook>`, 1)
	for released, want := range map[bool]string{false: "1:sku 2:=A1*2¦2¦0", true: "1:sku 2:0¦2¦0"} {
		s, rows, err := readAll(zipOf(t, parts), Options{Released: released}, knowsProducts)
		must(t, err)
		if got := sketch(s, rows); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheWorksheetWithTheColumnsIsChosen(t *testing.T) {
	build := func(hideJune bool) string {
		book := excelize.NewFile()
		must(t, book.SetCellValue("Sheet1", "A1", "Read me"))
		for _, name := range []string{"May", "June"} {
			_, err := book.NewSheet(name)
			must(t, err)
			must(t, book.SetSheetCol(name, "B2", &[]any{"sku", name}))
		}
		must(t, book.SetSheetVisible("June", !hideJune))
		return saved(t, book)
	}
	for _, c := range []struct {
		hideJune    bool
		asked, want string
		doubts      int
	}{{true, "", "May", 0}, {false, "", "May", 1}, {true, "June", "June", 0}} {
		s, rows, err := readAll(build(c.hideJune), Options{Worksheet: c.asked}, knowsProducts)
		must(t, err)
		d := s.Detected()
		if sketch(s, rows) != "2:¦sku 3:¦"+c.want || d.Worksheet != c.want || len(d.Ambiguities) != c.doubts || len(d.Worksheets) != 3 {
			t.Errorf("%+v: got %q, %+v", c, sketch(s, rows), d)
		}
	}
}

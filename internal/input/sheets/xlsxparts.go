package sheets

import (
	"fmt"
	"strings"
)

const (
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas        = "http://schemas.openxmlformats.org/"
	mainSchema     = schemas + "spreadsheetml/2006/main"
	linkSchema     = schemas + "officeDocument/2006/relationships"
	linksStart     = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	contentType    = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	worksheetPart  = "xl/worksheets/sheet1.xml"
)

// Attributes that choose an entry of cellXfs below.
const (
	styleText    = ` s="1"`
	styleLiteral = ` s="2"`
	styleHeader  = ` s="3"`
	styleDate    = ` s="4"`
	styleTime    = ` s="5"`
	stylePercent = ` s="6"`
	styleClock   = ` s="7"`
)

// xmlPart is one file of a workbook's archive.
type xmlPart struct{ name, content string }

// fixedParts are the parts that are the same in every workbook written here: all but the worksheet.
var fixedParts = []xmlPart{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + contentType + `styles+xml"/>` +
		`<Override PartName="/` + worksheetPart + `" ContentType="` + contentType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", linksStart +
		`<Relationship Id="rId1" Type="` + linkSchema + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook xmlns="` + mainSchema + `" xmlns:r="` + linkSchema + `">` +
		`<bookViews><workbookView/></bookViews><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", linksStart +
		`<Relationship Id="rId1" Type="` + linkSchema + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + linkSchema + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet xmlns="` + mainSchema + `">` +
		`<numFmts count="3"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/>` +
		`<numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/><numFmt numFmtId="166" formatCode='` + literalFormat + `'/></numFmts>` +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>` +
		`<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		`<cellXfs count="8">` + cellFormat(0, 0, "") + cellFormat(49, 0, "") + cellFormat(166, 0, ` quotePrefix="1"`) +
		cellFormat(49, 1, "") + cellFormat(164, 0, "") + cellFormat(165, 0, "") + cellFormat(10, 0, "") + cellFormat(46, 0, "") +
		`</cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
}

// cellFormat is one entry of cellXfs. more is any further attributes.
func cellFormat(numberFormat, font int, more string) string {
	return fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"%s/>`,
		numberFormat, font, more)
}

// worksheetStart is the XML before the first row. It freezes the header, and makes
// columns wide enough that a date is not shown as ####.
func worksheetStart(header []string, isText []bool) string {
	var b strings.Builder
	b.WriteString(`<worksheet xmlns="` + mainSchema + `"><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
	for i := range max(1, len(header)) {
		style := ""
		if i < len(isText) && isText[i] {
			style = ` style="1"`
		}
		fmt.Fprintf(&b, `<col min="%d" max="%[1]d" width="20" customWidth="1"%s/>`, i+1, style)
	}
	return b.String() + "</cols><sheetData>"
}

// literalFormat is the format of text, spelled in a way of our own. It marks a Literal cell a second time, because
// LibreOffice keeps a cell's format when it saves, but not its apostrophe.
const literalFormat = `@""`

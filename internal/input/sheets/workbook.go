package sheets

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

type workbook struct {
	parts      archive
	worksheets []worksheet
	strings    sharedStrings
	styles     []style
	from1904   bool
}

type worksheet struct {
	name, part string
	hidden     bool
}

func openWorkbook(file *io.SectionReader, o Options, known func(string) bool) (*Sheet, error) {
	parts, err := openArchive(file)
	if err != nil {
		return nil, blameWorkbook(err)
	}
	s := &Sheet{detected: Detected{Format: XLSX}, book: &workbook{parts: parts}}
	if err = s.book.load(); err == nil {
		err = s.chooseWorksheet(o, known)
	}
	if err != nil {
		_ = s.Close() // err says more
		return nil, err
	}
	return s, nil
}

func (b *workbook) load() error {
	main, err := b.findMain()
	if err != nil {
		return err
	}
	links, err := b.parts.links(main)
	if err != nil {
		return err
	}
	worksheetParts := map[string]string{}
	var stringsPart, stylesPart string
	for _, l := range links {
		switch l.kind {
		case "worksheet":
			worksheetParts[l.id] = l.target
		case "sharedStrings":
			stringsPart = l.target
		case "styles":
			stylesPart = l.target
		}
	}
	err = b.parts.scanList(main, func(s *xmlScanner) {
		if s.opens("workbookPr") && s.attrIsTrue("date1904") {
			b.from1904 = true
		} else if part := worksheetParts[s.attrText("id")]; s.opens("sheet") && part != "" {
			hidden := strings.HasSuffix(strings.ToLower(s.attrText("state")), "hidden")
			b.worksheets = append(b.worksheets, worksheet{unescapeXML(string(s.attr("name"))), part, hidden})
		}
	})
	if err == nil && b.parts[stylesPart] != nil {
		b.styles, err = readStyles(b.parts, stylesPart)
	}
	if err == nil && b.parts[stringsPart] != nil {
		err = b.strings.load(b.parts, stringsPart)
	}
	return err
}

func (b *workbook) findMain() (string, error) {
	main := "/xl/workbook.xml"
	if b.parts["/_rels/.rels"] != nil {
		links, err := b.parts.links("/")
		if err != nil {
			return "", err
		}
		if at := slices.IndexFunc(links, func(l link) bool { return l.kind == "officeDocument" }); at >= 0 {
			main = links[at].target
		}
	}
	switch {
	case strings.HasSuffix(main, ".bin"):
		return "", errorf("This is a binary workbook (.xlsb). " + saveAs)
	case b.parts["/content.xml"] != nil:
		return "", errorf("This is an OpenDocument file (.ods). " + saveAs)
	case b.parts["/index/document.iwa"] != nil:
		return "", errorf("This is a Numbers document. In Numbers, export it to Excel or CSV, and upload that.")
	case b.parts[main] == nil || strings.HasPrefix(main, "/word/") || strings.HasPrefix(main, "/ppt/"):
		return "", errNotSheet
	}
	return main, nil
}

// chooseWorksheet takes the one asked for, or else the first visible one with
// the most expected headers.
func (s *Sheet) chooseWorksheet(o Options, known func(string) bool) error {
	var best top
	var rival string
	fault := errEmpty
	for _, w := range s.book.worksheets {
		s.detected.Worksheets = append(s.detected.Worksheets, w.name)
		if o.Worksheet != w.name && (o.Worksheet != "" || w.hidden) {
			continue
		}
		rows := s.book.rows(w.part)
		t, err := readTop(rows, o.HeaderRow, known)
		switch {
		case isStorageError(err):
			return err
		case errors.Is(err, errEmpty):
		case err != nil:
			fault = err
		case best.rows == nil || t.known > best.known:
			best, rival, s.rows, s.detected.Worksheet = t, "", rows, w.name
		case t.known == best.known && t.known > 0 && len(t.rows) > t.at+1:
			rival = w.name
		}
	}
	switch {
	case o.Worksheet != "" && !slices.Contains(s.detected.Worksheets, o.Worksheet):
		return errorf("The workbook has no worksheet named %q. Choose one of: %s.", o.Worksheet, strings.Join(s.detected.Worksheets, ", "))
	case best.rows == nil && o.Worksheet != "" && errors.Is(fault, errEmpty):
		return errorf("The worksheet %q is empty. Choose another.", o.Worksheet)
	case best.rows == nil, errors.Is(fault, errDamaged): // the damaged one may be the one that was meant
		return fault
	case rival != "":
		s.detected.Ambiguities = []Ambiguity{{"worksheet",
			message.New("The worksheets %q and %q both have the columns. Choose the one to read.", s.detected.Worksheet, rival)}}
	}
	s.setHeader(best.header())
	return nil
}

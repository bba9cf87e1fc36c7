package sheets

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

// workbook is an open XLSX file.
type workbook struct {
	parts      archive
	worksheets []worksheet
	strings    sharedStrings
	styles     []style
	from1904   bool // its serials count from 1904
	// uncalculated is set if it asks to be calculated when it is opened, as the programs do that write 0 for every formula.
	uncalculated bool
	released     bool // as in Options
}

// worksheet is one tab of a workbook. part names the file in the archive that has its rows.
type worksheet struct {
	name, part string
	hidden     bool
}

// openWorkbook is Open for an XLSX file.
func openWorkbook(file *io.SectionReader, o Options, known func(string) bool) (*Sheet, error) {
	parts, err := openArchive(file)
	if err != nil {
		return nil, asWorkbookError(err)
	}
	s := &Sheet{detected: Detected{Format: XLSX}, book: &workbook{parts: parts, released: o.Released}}
	if err := s.book.load(); err != nil {
		_ = s.Close() // err says more
		return nil, err
	}
	if err := s.chooseWorksheet(o, known); err != nil {
		_ = s.Close() // err says more
		return nil, err
	}
	return s, nil
}

// load reads all that is needed to read rows: the list of worksheets, the styles and the shared strings.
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
		}
		if s.opens("calcPr") && s.attrIsTrue("fullCalcOnLoad") {
			b.uncalculated = true
		}
		if part := worksheetParts[s.attrText("id")]; s.opens("sheet") && part != "" {
			hidden := strings.HasSuffix(strings.ToLower(s.attrText("state")), "hidden")
			b.worksheets = append(b.worksheets, worksheet{unescapeXML(string(s.attr("name"))), part, hidden})
		}
	})
	if err != nil {
		return err
	}
	if b.parts[stylesPart] != nil {
		b.styles, err = readStyles(b.parts, stylesPart)
		if err != nil {
			return err
		}
	}
	if b.parts[stringsPart] == nil {
		return nil
	}
	return b.strings.load(b.parts, stringsPart)
}

// findMain returns the name of the part that lists the worksheets. It refuses
// other kinds of document that come as a zip file.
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
	var best tableStart
	var tied string     // a later worksheet that is as good as best
	refusal := errEmpty // why no worksheet could be read
	for _, w := range s.book.worksheets {
		s.detected.Worksheets = append(s.detected.Worksheets, w.name)
		isCandidate := w.name == o.Worksheet || o.Worksheet == "" && !w.hidden
		if !isCandidate {
			continue
		}
		rows := s.book.rows(w.part)
		t, err := readTableStart(rows, o.HeaderRow, known)
		switch {
		case isStorageError(err):
			return err
		case errors.Is(err, errEmpty):
		case err != nil:
			refusal = err
		case best.rows == nil || t.knownHeaders > best.knownHeaders:
			best, tied = t, ""
			s.rows, s.detected.Worksheet = rows, w.name
		case t.knownHeaders == best.knownHeaders && t.knownHeaders > 0 && len(t.rows) > t.headerAt+1:
			tied = w.name
		}
	}
	switch {
	case o.Worksheet != "" && !slices.Contains(s.detected.Worksheets, o.Worksheet):
		return errorf("The workbook has no worksheet named %q. Choose one of: %s.", o.Worksheet, strings.Join(s.detected.Worksheets, ", "))
	case best.rows == nil && o.Worksheet != "" && errors.Is(refusal, errEmpty):
		return errorf("The worksheet %q is empty. Choose another.", o.Worksheet)
	case best.rows == nil, errors.Is(refusal, errDamaged): // the damaged one may be the one that was meant
		return refusal
	case isTooManyColumns(refusal) && best.expects && best.knownHeaders == 0:
		return refusal
	case tied != "":
		question := &Ambiguity{
			Option: "worksheet",
			Text:   message.New("The worksheets %q and %q both have the columns. Choose the one to read.", s.detected.Worksheet, tied),
		}
		for _, name := range s.detected.Worksheets {
			question.Answers = append(question.Answers, Choice{name, message.Literal(name)})
		}
		s.ask(question)
	}
	s.setHeader(best, o.HeaderRow)
	return nil
}

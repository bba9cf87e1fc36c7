package sheets

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
)

const saveAs = "Open it in a spreadsheet, save it as an Excel workbook (.xlsx) or as CSV, and upload that."

var (
	errNotSheet = errorf("This is not a CSV file or an Excel workbook. Save the table as .xlsx or CSV, and upload that.")

	otherFormats = []string{"%PDF-", "\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "{\\rtf", "Rar!\x1a", "7z\xbc\xaf", "\x1f\x8b"}

	// Many systems export a web page and name it .xls.
	markup = regexp.MustCompile(`(?i)^(?:\x{feff})?\s*<(?:\?xml|!doctype|html|table)[\s>]`)
)

// sniff tells the format from the content, since names are often wrong.
func sniff(file *io.SectionReader) (string, error) {
	head, err := readHead(file, 512)
	if err != nil {
		return "", err
	}
	switch start := string(head); {
	case start == "":
		return "", errEmpty
	case strings.HasPrefix(start, "PK\x03\x04"), strings.HasPrefix(start, "PK\x05\x06"):
		return XLSX, nil
	case strings.HasPrefix(start, "\xd0\xcf\x11\xe0"):
		return "", refuseCompound(file)
	case markup.MatchString(start):
		return "", errorf("This is a web page or an XML file, whatever its name says. " + saveAs)
	}
	for _, magic := range otherFormats {
		if bytes.HasPrefix(head, []byte(magic)) {
			return "", errNotSheet
		}
	}
	return CSV, nil
}

// refuseCompound tells apart the two things that come in Microsoft's old
// container, by a name in the first sector of its directory.
func refuseCompound(file *io.SectionReader) error {
	head, err := readHead(file, 52)
	if err != nil {
		return err
	}
	if len(head) == 52 && head[30] <= 12 {
		sector := int64(head[48]) | int64(head[49])<<8 | int64(head[50])<<16 | int64(head[51])<<24
		directory, err := readHead(io.NewSectionReader(file, (sector+1)<<head[30], 4096), 4096)
		if err != nil {
			return err
		}
		names := bytes.ReplaceAll(directory, []byte{0}, nil)
		if bytes.Contains(names, []byte("Encrypt")) || bytes.Contains(names, []byte("DataSpaces")) {
			return errorf("The workbook is encrypted with a password. Open it, remove the password, save it as .xlsx, and upload that.")
		}
	}
	return errorf("This is an old Excel file (.xls). Open it, save it as an Excel workbook (.xlsx) or as CSV " +
		"with no password, and upload that.")
}

func readHead(file *io.SectionReader, size int) ([]byte, error) {
	head := make([]byte, size)
	n, err := file.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head[:n], err
}

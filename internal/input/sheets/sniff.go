package sheets

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"regexp"
	"strings"
)

// saveAs ends the message about a file that a spreadsheet can convert.
const saveAs = "Open it in a spreadsheet, save it as an Excel workbook (.xlsx) or as CSV, and upload that."

var (
	errNotSheet = errorf("This is not a CSV file or an Excel workbook. Save the table as .xlsx or CSV, and upload that.")

	// otherFormats are the first bytes of files that people upload by mistake.
	otherFormats = []string{"%PDF-", "\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "{\\rtf", "Rar!\x1a", "7z\xbc\xaf", "\x1f\x8b"}

	// Many systems export a web page and name it .xls.
	markup = regexp.MustCompile(`(?i)^(?:\x{feff})?\s*<(?:\?xml|!doctype|html|table)[\s>]`)
)

// detectFormat tells the format from the content, since names are often wrong.
func detectFormat(file *io.SectionReader) (string, error) {
	head, err := readHead(file, 512)
	if err != nil {
		return "", err
	}
	start := string(head)
	switch {
	case start == "":
		return "", errEmpty
	case strings.HasPrefix(start, "PK\x03\x04"), strings.HasPrefix(start, "PK\x05\x06"):
		return XLSX, nil
	case strings.HasPrefix(start, "\xd0\xcf\x11\xe0"):
		return "", refuseOLE(file)
	case strings.HasPrefix(start, "\xff\xfe\x00\x00"), strings.HasPrefix(start, "\x00\x00\xfe\xff"):
		return "", errorf("The file is in UTF-32. Save it as CSV in UTF-8, and upload that.")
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

// checkIsText refuses the start of a binary file. Zeros in every other byte are UTF-16, whose name it returns.
func checkIsText(head []byte) (utf16 string, err error) {
	var zeros [2]int // at even and at odd offsets
	controls := 0
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		} else if b < 8 || b > 13 && b < 26 {
			controls++
		}
	}
	switch {
	case zeros[1] > len(head)/8 && zeros[1] > 4*zeros[0]:
		return "utf-16le", nil
	case zeros[0] > len(head)/8 && zeros[0] > 4*zeros[1]:
		return "utf-16be", nil
	case controls > 2+len(head)/32 || zeros[0]+zeros[1] > len(head)*3/4:
		return "", errNotSheet
	}
	return "", nil
}

// refuseOLE returns the error for a file in Microsoft's old OLE container, which is an .xls
// or an encrypted workbook. A name in the first sector of its directory tells which.
func refuseOLE(file *io.SectionReader) error {
	head, err := readHead(file, 52)
	if err != nil {
		return err
	}
	if len(head) == 52 && head[30] <= 12 {
		// Byte 30 has the size of a sector as a power of two, and bytes 48 on have the directory's sector.
		sector := int64(binary.LittleEndian.Uint32(head[48:]))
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

// readHead returns the first size bytes of a file, or all of a shorter one.
func readHead(file *io.SectionReader, size int) ([]byte, error) {
	head := make([]byte, size)
	n, err := file.ReadAt(head, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head[:n], err
}

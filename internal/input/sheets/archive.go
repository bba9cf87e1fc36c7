package sheets

import (
	"archive/zip"
	"bufio"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// archive holds the parts of a workbook, which are the files in its zip, by partName.
type archive map[string]*zip.File

// openArchive lists a workbook's parts, and refuses one that would unpack to more than MaxUnpackedSize.
func openArchive(file *io.SectionReader) (archive, error) {
	limited := &directoryLimiter{file: file, left: maxDirectorySize}
	reader, err := zip.NewReader(limited, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no part is ever written to its path
		return nil, err
	}
	limited.done = true
	parts := archive{}
	var unpacked uint64
	for _, part := range reader.File {
		// The declared size can be trusted: archive/zip refuses a part that unpacks to more.
		unpacked += min(part.UncompressedSize64, MaxUnpackedSize+1)
		if unpacked > MaxUnpackedSize {
			return nil, errorf("The workbook unpacks to more than %d GB. Split it, or save it as CSV.", MaxUnpackedSize>>30)
		}
		parts[partName(part.Name)] = part
	}
	return parts, nil
}

// partName gives a part's path one spelling: from the root, in lower case, with forward slashes.
func partName(name string) string {
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/")))
}

// directoryLimiter limits the bytes that are read of a zip file's list of parts, which archive/zip loads whole.
type directoryLimiter struct {
	file io.ReaderAt
	left int  // bytes
	done bool // the list has been read, and the limit no longer applies
}

var errTooManyParts = errorf("The workbook has too many parts or styles. Copy the table into a new workbook, or save it as CSV.")

func (l *directoryLimiter) ReadAt(p []byte, offset int64) (int, error) {
	if !l.done {
		l.left -= len(p)
		if l.left < 0 {
			return 0, errTooManyParts
		}
	}
	return l.file.ReadAt(p, offset)
}

// scan calls visit at each tag of a part, until it returns an error.
func (a archive) scan(name string, visit func(*xmlScanner) error) error {
	part := a[name]
	if part == nil {
		return errDamaged
	}
	content, err := part.Open()
	if err != nil {
		return asWorkbookError(err)
	}
	defer content.Close()
	in := bufio.NewReaderSize(content, 64<<10)
	start, err := in.Peek(2)
	if err != nil {
		return asWorkbookError(err)
	}
	if string(start) == byteOrderMarks["utf-16le"] || string(start) == byteOrderMarks["utf-16be"] {
		in = bufio.NewReader(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(in))
	}
	s := &xmlScanner{in: in}
	for s.next() {
		if err := visit(s); err != nil && s.err == nil {
			return err
		}
	}
	return asWorkbookError(s.err)
}

// scanList is scan for a part whose entries are kept in memory. It refuses one above maxListSize.
func (a archive) scanList(name string, visit func(*xmlScanner)) error {
	if part := a[name]; part != nil && part.UncompressedSize64 > maxListSize {
		return errTooManyParts
	}
	return a.scan(name, func(s *xmlScanner) error {
		visit(s)
		return nil
	})
}

// link is a relationship from one part to another.
type link struct{ id, kind, target string }

// links reads the relationships of a part, with each target as a partName.
func (a archive) links(from string) ([]link, error) {
	folder, file := path.Split(from)
	var links []link
	err := a.scanList(folder+"_rels/"+file+".rels", func(s *xmlScanner) {
		if s.opens("Relationship") {
			target := s.attrText("Target")
			if !strings.HasPrefix(target, "/") {
				target = folder + target
			}
			links = append(links, link{s.attrText("Id"), path.Base(s.attrText("Type")), partName(target)})
		}
	})
	return links, err
}

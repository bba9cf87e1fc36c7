package sheets

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"
)

const (
	utf8Mark = "\ufeff"
	western  = "windows-1252"
)

var byteOrderMarks = map[string]string{"utf-8": utf8Mark, "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff"}

// decoderOf returns the decoder of one of Encodings. That of UTF-8 passes bad bytes on, so that their row can be named.
func decoderOf(name string) *encoding.Decoder {
	if name == "utf-8" {
		return encoding.Nop.NewDecoder()
	}
	named, _ := ianaindex.IANA.Encoding(name) // it has all of Encodings
	return named.NewDecoder()
}

// decode returns the file as UTF-8. A mark of UTF-8 is dropped before, since some programs put it on any text, and after.
func decode(file *io.SectionReader, name string) *bufio.Reader {
	return withoutMarks(decoderOf(name).Reader(withoutMarks(fromStart(file))))
}

func withoutMarks(text io.Reader) *bufio.Reader {
	in := bufio.NewReaderSize(text, 64<<10)
	// A read that fails here fails again for the caller.
	for start, _ := in.Peek(len(utf8Mark)); string(start) == utf8Mark; start, _ = in.Peek(len(utf8Mark)) {
		_, _ = in.Discard(len(utf8Mark)) // they were just peeked
	}
	return in
}

func fromStart(file *io.SectionReader) io.Reader { return io.NewSectionReader(file, 0, file.Size()) }

// defaultEncoding returns the encoding of a file for which none was chosen. It is certain if the
// file is marked or is UTF-8. The two that are assumed are what scripts have always been given.
func defaultEncoding(file *io.SectionReader) (name string, certain bool, err error) {
	head, err := readHead(file, 4096)
	if err != nil {
		return "", false, err
	}
	for name, mark := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(mark)) {
			return name, true, nil
		}
	}
	if name, err := checkIsText(head); name != "" || err != nil {
		return name, false, err
	}
	_, err = io.Copy(io.Discard, transform.NewReader(fromStart(file), encoding.UTF8Validator))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return western, false, nil
	}
	return "utf-8", true, err
}

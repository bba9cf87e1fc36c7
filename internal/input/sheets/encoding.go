package sheets

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/rundesk/rundesk/internal/text/message"
)

var byteOrderMarks = map[string]string{"utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff"}

// decode returns the file as UTF-8, without a byte order mark.
func decode(file *io.SectionReader, name string) (*bufio.Reader, error) {
	// UTF-8's mark goes before any decoding: some programs put it on text that is in another encoding.
	mark := make([]byte, len(byteOrderMarks["utf-8"]))
	var from int64
	if n, _ := file.ReadAt(mark, 0); string(mark[:n]) == byteOrderMarks["utf-8"] {
		from = int64(n)
	}
	var text io.Reader = io.NewSectionReader(file, from, file.Size()-from)
	if name != "utf-8" {
		encoding, err := ianaindex.IANA.Encoding(name)
		if err != nil {
			return nil, err
		}
		text = encoding.NewDecoder().Reader(text)
	}
	in := bufio.NewReaderSize(text, 64<<10)
	for {
		start, err := in.Peek(3)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if string(start) != byteOrderMarks["utf-8"] {
			return in, nil
		}
		_, _ = in.Discard(3) // they were just peeked
	}
}

// detectEncoding returns the name of a file's encoding, with a warning if that is only a guess.
// It reads the whole file if it must: the first accent may be in the last row.
func detectEncoding(file *io.SectionReader) (name string, warning message.Text, err error) {
	head, err := readHead(file, 4096)
	if err != nil {
		return "", message.Text{}, err
	}
	if bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")) {
		return "", message.Text{}, errorf("The file is in UTF-32. Save it as CSV in UTF-8, and upload that.")
	}
	for name, mark := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(mark)) {
			return name, message.Text{}, nil
		}
	}
	// Western text in UTF-16 has a zero in every other byte.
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
		return "utf-16le", message.Text{}, nil
	case zeros[0] > len(head)/8 && zeros[0] > 4*zeros[1]:
		return "utf-16be", message.Text{}, nil
	case controls > 2+len(head)/32 || zeros[0]+zeros[1] > len(head)*3/4:
		return "", message.Text{}, errNotSheet
	}
	return detectUTF8OrWestern(bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), 64<<10))
}

// detectUTF8OrWestern decides between UTF-8 and Windows-1252. Any bytes are valid
// in the latter, so it warns if they do not make Western European words.
func detectUTF8OrWestern(in *bufio.Reader) (name string, warning message.Text, err error) {
	var (
		valid, invalid int  // characters outside ASCII that are UTF-8, and bytes that are not
		run            int  // the length of the current run of bytes outside ASCII
		westernUTF8    bool // an accent or a mark of Western text was seen in UTF-8
		odd            bool // something was seen that Western text in Windows-1252 would not have
		before, last   rune // the two characters before this one
	)
	for {
		r, size, err := in.ReadRune()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", message.Text{}, err
		}
		switch {
		case r < utf8.RuneSelf:
			odd = odd || run > 0 && isOddBetween(before, last, r)
			run = 0
		case size > 1:
			valid++
			westernUTF8 = westernUTF8 || r >= 0xa0 && r <= 0xff || r >= 0x2010 && r <= 0x20ac
			run += size
		default:
			_ = in.UnreadRune() // a rune was just read
			b, _ := in.ReadByte()
			invalid++
			r = charmap.Windows1252.DecodeByte(b)
			if r != last && r != '\u00a0' {
				run++
			}
			odd = odd || run > 3 || r == utf8.RuneError || unicode.IsControl(r)
		}
		before, last = last, r
	}
	switch {
	case invalid == 0:
		return "utf-8", message.Text{}, nil
	case odd && valid < invalid:
		warning = message.New("The file is not in UTF-8 and does not look like Western European text, " +
			"so accented letters may be misread. Choose its encoding, or save it as CSV in UTF-8.")
	case westernUTF8 || valid >= invalid:
		warning = message.New("The file is only partly in UTF-8, " +
			"so accented letters may be misread. Choose its encoding, or save it as CSV in UTF-8.")
	}
	return "windows-1252", warning, nil
}

// isOddBetween reports whether r is a symbol or a capital inside a word, as a
// wrong encoding makes it in "Wroc³aw" or "cafŽ".
func isOddBetween(before, r, after rune) bool {
	if unicode.IsLetter(r) {
		return unicode.IsUpper(r) && unicode.IsLower(before)
	}
	return unicode.IsLetter(before) && unicode.IsLetter(after) && !strings.ContainsRune("’‘´–—…·•×°®™\u00a0\u00ad", r)
}

package sheets

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
)

// xmlScanner walks the tags of a workbook part without allocating. encoding/xml
// is several times slower, and puts no bound on the size of a token.
type xmlScanner struct {
	in    *bufio.Reader
	err   error
	depth int // how many elements are open

	text    []byte // what came between the last tag and this one, still escaped
	name    []byte // without its prefix
	attrs   []byte
	closing bool // </a>; <a/> is met twice, opening and closing

	tag         []byte // all that follows the <, through the >
	selfClosing bool
}

// maxTokenSize leaves room for a cell in which every character is escaped.
const maxTokenSize = 8 * MaxCellSize

var errCellTooLarge = errorf("The workbook has a cell of more than %d MB. Shorten it.", MaxCellSize>>20)

// next moves to the next tag. After false, err is nil if the part was whole.
func (s *xmlScanner) next() bool {
	s.text = s.text[:0]
	if s.selfClosing {
		s.selfClosing, s.closing = false, true
		s.depth--
		return true
	}
	for s.err == nil {
		s.text, s.err = s.readThrough(s.text, '<')
		if s.err != nil {
			if errors.Is(s.err, io.EOF) && s.depth == 0 {
				s.err = nil
			}
			return false
		}
		s.text = s.text[:len(s.text)-1]
		s.readTag()
		if s.err != nil {
			return false
		}
		if data, ok := bytes.CutPrefix(s.tag, []byte("![CDATA[")); ok {
			// It joins text that is yet to be unescaped.
			data = data[:len(data)-len("]]>")]
			s.text = append(s.text, bytes.ReplaceAll(data, []byte("&"), []byte("&amp;"))...)
			continue
		}
		isCommentOrDeclaration := s.tag[0] == '!' || s.tag[0] == '?'
		if !isCommentOrDeclaration {
			s.splitTag()
			return true
		}
	}
	return false
}

// readTag fills s.tag. A > inside quotes, a comment or CDATA does not end it.
func (s *xmlScanner) readTag() {
	s.tag = s.tag[:0]
	var quote byte
	for s.err == nil {
		from := len(s.tag)
		s.tag, s.err = s.readThrough(s.tag, '>')
		switch {
		case bytes.HasPrefix(s.tag, []byte("![CDATA[")):
			if bytes.HasSuffix(s.tag, []byte("]]>")) {
				return
			}
		case bytes.HasPrefix(s.tag, []byte("!--")):
			if bytes.HasSuffix(s.tag, []byte("-->")) {
				return
			}
		default:
			for _, c := range s.tag[from:] {
				if c == quote {
					quote = 0
				} else if quote == 0 && (c == '"' || c == '\'') {
					quote = c
				}
			}
			if quote == 0 {
				return
			}
		}
	}
}

// readThrough appends the input up to and including the byte last.
func (s *xmlScanner) readThrough(into []byte, last byte) ([]byte, error) {
	for {
		chunk, err := s.in.ReadSlice(last)
		into = append(into, chunk...)
		if len(into) > maxTokenSize {
			return into, errCellTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return into, err
		}
	}
}

// splitTag sets name, attrs, closing and depth from s.tag.
func (s *xmlScanner) splitTag() {
	tag := s.tag[:len(s.tag)-1]
	tag, s.closing = bytes.CutPrefix(tag, []byte("/"))
	if s.closing {
		s.depth--
	} else {
		tag, s.selfClosing = bytes.CutSuffix(tag, []byte("/"))
		s.depth++
	}
	end := 0
	for end < len(tag) && tag[end] > ' ' {
		end++
	}
	s.name, s.attrs = localName(tag[:end]), tag[end:]
}

// opens and closes report whether the scanner is at that element's opening or closing tag.
func (s *xmlScanner) opens(name string) bool  { return !s.closing && string(s.name) == name }
func (s *xmlScanner) closes(name string) bool { return s.closing && string(s.name) == name }

// attr returns the value of an attribute, still escaped and valid until next.
func (s *xmlScanner) attr(name string) []byte {
	rest := s.attrs
	for {
		key, after, _ := bytes.Cut(rest, []byte("="))
		after = bytes.TrimSpace(after)
		if len(after) == 0 {
			return nil
		}
		var value []byte
		quote := after[:1]
		value, rest, _ = bytes.Cut(after[1:], quote)
		if string(localName(bytes.TrimSpace(key))) == name {
			return value
		}
	}
}

// attrText returns the unescaped value of an attribute, or "".
func (s *xmlScanner) attrText(name string) string { return html.UnescapeString(string(s.attr(name))) }

func (s *xmlScanner) attrIsTrue(name string) bool {
	value := string(s.attr(name))
	return value == "1" || value == "true"
}

// localName drops a name's namespace prefix.
func localName(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

package sheets

import (
	"encoding/binary"
	"errors"
	"strconv"
)

// sharedStrings is the table in which a workbook keeps the text of its cells.
type sharedStrings struct {
	text  spool
	spans spool // for each string, where it starts and ends in text
	count int64
}

// spanSize is the bytes of one entry of spans: two 64-bit offsets.
const spanSize = 16

// load reads the table from the part of that name.
func (t *sharedStrings) load(parts archive, name string) error {
	var span [spanSize]byte
	err := parts.scan(name, func(s *xmlScanner) error {
		if !s.opens("si") {
			return nil
		}
		text := s.readString("si")
		binary.LittleEndian.PutUint64(span[:], uint64(t.text.size))
		binary.LittleEndian.PutUint64(span[8:], uint64(t.text.size)+uint64(len(text)))
		t.count++
		if t.count > maxSharedStrings {
			return errorf("The workbook has too many different texts. Split it, or save it as CSV.")
		}
		return errors.Join(t.text.write([]byte(text)), t.spans.write(span[:]))
	})
	if err != nil {
		return err
	}
	return errors.Join(t.text.flush(), t.spans.flush())
}

// lookUp returns the string that a cell refers to by its index.
func (t *sharedStrings) lookUp(reference string) (string, error) {
	index, err := strconv.ParseInt(reference, 10, 64)
	if err != nil || index < 0 || index >= t.count {
		return "", errDamaged
	}
	var span [spanSize]byte
	if err := t.spans.read(span[:], index*spanSize); err != nil {
		return "", err
	}
	start, end := binary.LittleEndian.Uint64(span[:]), binary.LittleEndian.Uint64(span[8:])
	text := make([]byte, end-start)
	err = t.text.read(text, int64(start))
	return string(text), err
}

func (t *sharedStrings) close() error { return errors.Join(t.text.close(), t.spans.close()) }

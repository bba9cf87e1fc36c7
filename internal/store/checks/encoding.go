package checks

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/text/storable"
)

// A pack's lines are texts that each end in NUL, since writing them as JSON took longer than comparing their rows.
// A line has its number, outcome, key, title, reason and count of fields. Each field has its name, its state, and its two values.

const lineTexts, fieldTexts = 6, 4

// The states of a field's old value.
const (
	beforeNull   = ""
	beforeSet    = "s"
	beforeHidden = "h"
)

func encodeLines(lines []Line) (packed []byte, err error) {
	packed = make([]byte, 0, 128*len(lines))
	put := func(texts ...string) {
		for _, text := range texts {
			if strings.IndexByte(text, 0) >= 0 {
				text = storable.Repair(text)
			}
			packed = append(append(packed, text...), 0)
		}
	}
	for _, line := range lines {
		var reason []byte
		if !line.Reason.IsZero() {
			if reason, err = json.Marshal(line.Reason); err != nil {
				return nil, err
			}
		}
		put(strconv.Itoa(line.Number), string(line.Outcome), line.Key, line.Title, string(reason), strconv.Itoa(len(line.Fields)))
		for _, field := range line.Fields {
			switch {
			case field.Hidden:
				put(field.Name, beforeHidden, "", field.After)
			case field.Before == nil:
				put(field.Name, beforeNull, "", field.After)
			default:
				put(field.Name, beforeSet, *field.Before, field.After)
			}
		}
	}
	return packed, nil
}

var errBadPack = errors.New("a check's stored lines cannot be read")

func decodeLines(packed []byte) (lines []Line, err error) {
	texts := strings.Split(strings.TrimSuffix(string(packed), "\x00"), "\x00")
	for len(texts) > 0 {
		if len(texts) < lineTexts {
			return nil, errBadPack
		}
		number, numberErr := strconv.Atoi(texts[0])
		count, countErr := strconv.Atoi(texts[5])
		if numberErr != nil || countErr != nil || len(texts) < lineTexts+count*fieldTexts {
			return nil, errBadPack
		}
		line := Line{Number: number, Outcome: Outcome(texts[1]), Key: texts[2], Title: texts[3]}
		if texts[4] != "" {
			if err := json.Unmarshal([]byte(texts[4]), &line.Reason); err != nil {
				return nil, err
			}
		}
		for texts = texts[lineTexts:]; len(line.Fields) < count; texts = texts[fieldTexts:] {
			field := Difference{Name: texts[0], Hidden: texts[1] == beforeHidden, After: texts[3]}
			if texts[1] == beforeSet {
				field.Before = &texts[2]
			}
			line.Fields = append(line.Fields, field)
		}
		lines = append(lines, line)
	}
	return lines, nil
}

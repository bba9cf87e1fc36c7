package crud

import (
	"database/sql/driver"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// SeenInput names the hidden input of a record action that declares ConflictsOn. It holds a digest of each of those columns
// as the form opened. A submission without it, such as a script's, has seen nothing and so has no conflict.
const SeenInput = "_seen"

// Seen returns the SeenInput of a form that opens on a record now. It is nil if the action has no such check.
func Seen(g *access.Grant, record any) []string {
	if record == nil || len(g.Action.ConflictsOn) == 0 {
		return nil
	}
	var digests []string
	for _, column := range g.Action.ConflictsOn {
		digests = append(digests, columnDigest(g, record, column))
	}
	return []string{strings.Join(digests, ".")}
}

// columnDigest is the same for equal values, in any process. It tells nothing of a column that the actor may not see.
func columnDigest(g *access.Grant, record any, column string) string {
	if slices.Contains(g.HiddenColumns(), column) {
		return notShown
	}
	var value any
	if held := g.Resource.Table.Value(record, column); held.IsValid() {
		value = held.Interface()
	}
	if plain, err := driver.DefaultParameterConverter.ConvertValue(value); err == nil {
		value = plain
	}
	if at, ok := value.(time.Time); ok {
		value = at.UTC().String()
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return digest(err.Error()) // It names the value, such as NaN.
	}
	return digest(string(encoded))
}

// CheckSeen returns a fault.Conflict if a record is no longer as a form with these values saw it.
// The run may keep the error for others to read, so it quotes no restricted value.
func CheckSeen(g *access.Grant, record any, values forms.Values) *fault.Error {
	if record == nil || values[SeenInput] == nil {
		return nil
	}
	seen := strings.Split(strings.Join(values[SeenInput], ""), ".")
	var changes []message.Text
	for i, column := range g.Action.ConflictsOn {
		now := columnDigest(g, record, column)
		if i >= len(seen) || seen[i] != now && seen[i] != notShown && now != notShown {
			changes = append(changes, describeChange(g, record, column))
		}
	}
	if changes == nil {
		return nil
	}
	conflict := newConflict(g)
	conflict.Message = message.Join(" ", append([]message.Text{conflict.Message}, changes...)...)
	return conflict
}

// describeChange says what a column holds now, if everyone who can open the record sees that.
func describeChange(g *access.Grant, record any, name string) message.Text {
	column := g.Resource.Column(name)
	if column == nil {
		return message.New("“%s” was changed.", message.Label(forms.Humanize(name)))
	}
	if column.Allow != nil {
		return message.New("“%s” was changed.", message.Label(column.Label))
	}
	text := g.Resource.Value(record, name).Text()
	if text == "" {
		return message.New("“%s” is now empty.", message.Label(column.Label))
	}
	return message.New("“%s” is now “%s”.", message.Label(column.Label), storable.Clean(text, 500))
}

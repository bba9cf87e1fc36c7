package export

import (
	"encoding/binary"
	"hash/fnv"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/store/records"
)

// An export's file has nothing to tell it by, and a spreadsheet would drop it if it had. So the export leaves
// marks behind: for each record a hash of its key, and one of each value that an import could write.

const keySize, valueSize = 8, 4

// markPackSize is about how many bytes of marks are stored at a time.
const markPackSize = 256 << 10

// KeyMark returns the mark of a record's key.
func KeyMark(key string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(key))
	return hash.Sum64()
}

// ValueMark returns the mark of what a record holds in a column. It is the same for 12.5 and 12.50, and in any time zone.
func ValueMark(resource *catalog.Resource, record any, column string) uint32 {
	return markOf(resource.Table.Value(record, column))
}

func markOf(value reflect.Value) uint32 {
	if !value.IsValid() {
		return 0
	}
	var buffer [64]byte // Spares most values an allocation.
	text := buffer[:0]
	switch value.Type() {
	case stringType:
		text = append(text, value.String()...)
	case intType, int64Type:
		text = strconv.AppendInt(text, value.Int(), 10)
	case timeType:
		text = strconv.AppendInt(text, as[time.Time](value).UnixMicro(), 10)
	case decimalType:
		text = append(text, records.ShortestDecimal(as[decimal.Decimal](value))...)
	default:
		text = append(text, wrappedText(records.Unwrap(value))...)
	}
	hash := fnv.New32a()
	_, _ = hash.Write(text)
	return hash.Sum32()
}

// wrappedText is the text to mark of any other value, as records.Unwrap returns it.
func wrappedText(value reflect.Value) string {
	if !value.IsValid() {
		return "\x00"
	}
	switch v := value.Interface().(type) {
	case time.Time:
		return strconv.FormatInt(v.UnixMicro(), 10)
	case decimal.Decimal:
		return records.ShortestDecimal(v)
	}
	return records.FormatValue(value)
}

// Marked is one record's marks.
type Marked []byte

// Key returns the mark of its key.
func (m Marked) Key() uint64 { return binary.BigEndian.Uint64(m) }

// Value returns the mark of the export's column at an index.
func (m Marked) Value(index int) uint32 { return binary.BigEndian.Uint32(m[keySize+index*valueSize:]) }

// ReadMarks yields the marks of each record of an export.
func ReadMarks(db *gorm.DB, e checks.Export) iter.Seq2[Marked, error] {
	return func(yield func(Marked, error) bool) {
		for pack, err := range checks.Marks(db, e.ID) {
			if err != nil {
				yield(nil, err)
				return
			}
			for marked := range slices.Chunk(pack, keySize+len(e.Columns)*valueSize) {
				if !yield(marked, nil) {
					return
				}
			}
		}
	}
}

// marker stores the marks of one export. It does nothing for a table that no import writes.
type marker struct {
	db       *gorm.DB
	resource *catalog.Resource
	export   checks.Export
	pack     []byte
	packs    int
}

func newMarker(env *catalog.Env, fileName string) (*marker, error) {
	resource := env.View.Resource
	m := &marker{db: env.DB, resource: resource, export: checks.Export{
		RunID: env.RunID, TableName: resource.Table.Name(), TenantID: env.View.Actor.TenantID, FileName: fileName,
	}}
	for _, action := range imports(resource) {
		for name, binding := range action.Bindings {
			if !slices.Contains(action.Work.MatchBy, name) {
				m.export.Columns = append(m.export.Columns, binding.Columns...)
			}
		}
	}
	slices.Sort(m.export.Columns)
	if m.export.Columns = slices.Compact(m.export.Columns); len(m.export.Columns) == 0 {
		return m, nil
	}
	return m, checks.BeginExport(m.db, &m.export)
}

// imports lists a resource's built-in imports.
func imports(resource *catalog.Resource) []*catalog.Action {
	return slices.DeleteFunc(slices.Clone(resource.Actions), func(action *catalog.Action) bool { return !action.Work.Traits().Upserts })
}

func (m *marker) add(batch []any) error {
	if m.export.ID == "" {
		return nil
	}
	getters := make([]func(any) reflect.Value, len(m.export.Columns))
	for i, column := range m.export.Columns {
		getters[i] = m.resource.Table.Getter(column)
	}
	for _, record := range batch {
		m.pack = binary.BigEndian.AppendUint64(m.pack, KeyMark(m.resource.Table.Key(record)))
		for _, valueOf := range getters {
			m.pack = binary.BigEndian.AppendUint32(m.pack, markOf(valueOf(record)))
		}
	}
	if len(m.pack) < markPackSize {
		return nil
	}
	return m.flush()
}

func (m *marker) flush() error {
	if len(m.pack) == 0 {
		return nil
	}
	err := checks.AddMarks(m.db, &m.export, m.packs, m.pack)
	m.pack, m.packs = m.pack[:0], m.packs+1
	return err
}

func (m *marker) finish() error {
	if m.export.ID == "" {
		return nil
	}
	if err := m.flush(); err != nil {
		return err
	}
	return checks.FinishExport(m.db, &m.export)
}

// Package content is what an application shows on a portal's home, on its own pages and in results: figures, tables and
// charts, as plain data. A result stores them as JSON, so the fields' names stay.
package content

import (
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/models"
)

// The limits on a Block.
const (
	// TableRows is how many of a table's rows are shown.
	TableRows    = 200
	MaxChartRows = 1000
	MaxSeries    = 6
	// MaxText is how many characters of a label or a cell are shown.
	MaxText = 500
)

// Kind is how a Block is drawn.
type Kind string

// The kinds of Block.
const (
	Figure         Kind = "figure"
	Table          Kind = "table"
	Bars           Kind = "bars"
	HorizontalBars Kind = "horizontal_bars"
	Lines          Kind = "lines"
)

// Block is a figure, a table or a chart. The types of package interactions document the fields that they share.
type Block struct {
	Kind  Kind   `json:"kind"`
	Label string `json:"label,omitempty"`
	Note  string `json:"note,omitempty"`
	URL   string `json:"url,omitempty"`

	// A figure has these. Previous is empty if there is nothing to compare Value with.
	Value         string `json:"value,omitempty"`
	Previous      string `json:"previous,omitempty"`
	Currency      string `json:"currency,omitempty"`
	Unit          string `json:"unit,omitempty"`
	LowerIsBetter bool   `json:"lower_is_better,omitempty"`

	Columns []Column `json:"columns,omitempty"`
	Rows    [][]Cell `json:"rows,omitempty"`
	// Omitted counts the rows that Shorten has dropped. In a result, File then has them all.
	Omitted int                `json:"omitted,omitempty"`
	File    *models.ResultFile `json:"file,omitempty"`
}

// Type is what a Cell's Value holds.
type Type string

// The types of value.
const (
	Text   Type = ""
	Number Type = "number" // -1204.50
	Date   Type = "date"   // 2026-12-31
	Time   Type = "time"   // RFC 3339
	Bool   Type = "bool"   // true or false
)

// Column says how the cells under it are shown.
type Column struct {
	Label string `json:"label"`
	// Quantity is set for an amount, as against a number that names something.
	Quantity bool              `json:"quantity,omitempty"`
	Currency string            `json:"currency,omitempty"`
	Link     string            `json:"link,omitempty"`
	Tones    map[string]string `json:"tones,omitempty"`
}

// Cell is one value, which is empty for NULL. Text, if not nil, is shown in its place.
type Cell struct {
	Type  Type    `json:"is,omitempty"`
	Value string  `json:"v,omitempty"`
	Text  *string `json:"text,omitempty"`
}

// Shorten drops the rows of a table that are not shown.
func (b *Block) Shorten() {
	if b.Kind == Table && len(b.Rows) > TableRows {
		b.Rows, b.Omitted = b.Rows[:TableRows], len(b.Rows)-TableRows
	}
}

// Clip cuts each text to MaxText characters. An address is of no use in part, so it stays whole.
func (b *Block) Clip() {
	address := b.URL
	b.Rewrite(func(text string) string { return storable.Clean(text, MaxText) })
	b.URL = address
}

// Rewrite edits all the text that the application has given.
func (b *Block) Rewrite(edit func(string) string) {
	b.Label, b.Note, b.URL, b.Unit = edit(b.Label), edit(b.Note), edit(b.URL), edit(b.Unit)
	for i := range b.Columns {
		b.Columns[i].Label = edit(b.Columns[i].Label)
	}
	for _, row := range b.Rows {
		for i, cell := range row {
			if cell.Type == Text {
				row[i].Value = edit(cell.Value)
			}
			if cell.Text != nil {
				row[i].Text = new(edit(*cell.Text))
			}
		}
	}
}

// List is the first records of a resource, which are read as the page is drawn. It has the fields of interactions.List.
type List struct {
	Label    string
	Note     string
	Resource string
	Filters  map[string][]string
	Order    string
	Columns  []string
	Limit    int
}

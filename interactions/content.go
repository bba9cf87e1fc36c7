package interactions

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/declared/content"
)

// Content is a [Figure], a [Table] or a [Chart]. Each is a templ component for a [Widget] or a [Page], and can also be
// kept in a run's result with [Result.Show].
type Content interface {
	templ.Component
	block() (content.Block, error)
}

// Figure is one number, shown large.
type Figure struct {
	// Label heads it, and Note follows it. A widget's own Label is usually enough.
	Label, Note string
	// URL leads to more: a path within the portal, such as "orders?status=open".
	URL string

	// Value is shown as it is, so round it.
	Value decimal.Decimal
	// Previous, if set, adds the change since then, as a percentage.
	Previous *decimal.Decimal
	// LowerIsBetter colours a fall green and a rise red.
	LowerIsBetter bool
	// Currency is a code such as "EUR".
	Currency string
	// Unit follows the number, as "%" or "days" does.
	Unit string
}

// Table shows structs, one to a row. It shows the first 200; a result also offers them all as a CSV file.
type Table[T any] struct {
	// Label, Note and URL are like [Figure]'s.
	Label, Note, URL string

	Rows []T
	// Columns name T's fields as GORM does, and default to all of them.
	// They can have Label, Link, Tones, Currency (a code), Plain and Text.
	Columns []Column[T]
}

// Chart is a [Table] that is drawn. Its first column labels the rows, which are evenly spaced in their order, and each
// of up to 6 others is a series of numbers on one shared axis. It takes up to 1,000 rows. A nil number leaves a gap.
type Chart[T any] struct {
	// Label, Note and URL are like [Figure]'s.
	Label, Note, URL string

	// Kind defaults to [Bars].
	Kind    ChartKind
	Rows    []T
	Columns []Column[T]
}

// ChartKind is how a [Chart] is drawn.
type ChartKind string

// The kinds of chart. HorizontalBars has room for long labels.
const (
	Bars           ChartKind = "bars"
	HorizontalBars ChartKind = "horizontal_bars"
	Lines          ChartKind = "lines"
)

// List shows the first records of a resource as its index would, and links to the rest. It is a templ component for a
// [Widget] or a [Page]. It reads them as it is drawn, so a result cannot keep it.
type List struct {
	// Label and Note are like [Figure]'s.
	Label, Note string

	Resource string
	// Filters has the values of the resource's filters, as in its index's address: {"status": {"open"}}.
	Filters map[string][]string
	// Order is a column that has Sort, after "-" for descending. The default is the resource's.
	Order string
	// Columns names some of the resource's. The default is those of its index. Any that the reader may not see is left out.
	Columns []string
	// Limit is how many records it shows. The default is 5, and the most is 200.
	Limit int
}

// Render implements templ.Component.
func (f Figure) Render(ctx context.Context, w io.Writer) error { return render(ctx, w, f) }

// Render implements templ.Component.
func (t Table[T]) Render(ctx context.Context, w io.Writer) error { return render(ctx, w, t) }

// Render implements templ.Component.
func (c Chart[T]) Render(ctx context.Context, w io.Writer) error { return render(ctx, w, c) }

// Render implements templ.Component.
func (l List) Render(ctx context.Context, w io.Writer) error {
	renderer, err := content.RendererOf(ctx)
	if err != nil {
		return err
	}
	return renderer.List(ctx, w, content.List(l))
}

func render(ctx context.Context, w io.Writer, shown Content) error {
	renderer, err := content.RendererOf(ctx)
	if err != nil {
		return err
	}
	block, err := shown.block()
	if err != nil {
		return err
	}
	return renderer.Block(ctx, w, block)
}

func (f Figure) block() (content.Block, error) {
	block := content.Block{
		Kind: content.Figure, Label: f.Label, Note: f.Note, URL: f.URL,
		Value: f.Value.String(), Currency: f.Currency, Unit: f.Unit, LowerIsBetter: f.LowerIsBetter,
	}
	if f.Previous != nil {
		block.Previous = f.Previous.String()
	}
	if f.Currency != "" && !catalog.IsCurrencyCode(f.Currency) {
		return block, fmt.Errorf("a Figure's Currency is %q, which is not three capitals such as EUR", f.Currency)
	}
	return block, nil
}

func (t Table[T]) block() (content.Block, error) {
	block := content.Block{Kind: content.Table, Label: t.Label, Note: t.Note, URL: t.URL}
	if err := tabulate(&block, t.Rows, t.Columns); err != nil {
		return block, fmt.Errorf("a Table: %w", err)
	}
	return block, nil
}

func (c Chart[T]) block() (content.Block, error) {
	block := content.Block{Kind: content.Kind(cmp.Or(c.Kind, Bars)), Label: c.Label, Note: c.Note, URL: c.URL}
	if !slices.Contains([]ChartKind{"", Bars, HorizontalBars, Lines}, c.Kind) {
		return block, fmt.Errorf("a Chart has the unknown Kind %q", c.Kind)
	}
	if len(c.Rows) > content.MaxChartRows {
		return block, fmt.Errorf("a Chart has %d Rows, and takes at most %d; group them", len(c.Rows), content.MaxChartRows)
	}
	if err := tabulate(&block, c.Rows, c.Columns); err != nil {
		return block, fmt.Errorf("a Chart: %w", err)
	}
	return block, checkSeries(block)
}

func tabulate[T any](block *content.Block, rows []T, columns []Column[T]) error {
	erased := make([]*catalog.Column, len(columns))
	for i, column := range columns {
		erased[i] = column.erase()
	}
	return cells.Tabulate(block, reflect.ValueOf(rows), erased)
}

// checkSeries refuses a chart whose columns cannot be drawn on one axis.
func checkSeries(chart content.Block) error {
	series := chart.Columns[1:]
	if len(series) < 1 || len(series) > content.MaxSeries {
		return fmt.Errorf("a Chart has %d columns, and needs one of labels and 1 to %d of numbers", len(chart.Columns), content.MaxSeries)
	}
	for i, column := range series {
		if column.Currency != series[0].Currency {
			return fmt.Errorf("a Chart's series share an axis, but %q and %q differ in Currency", series[0].Label, column.Label)
		}
		for _, row := range chart.Rows {
			if cell := row[i+1]; cell.Value != "" && cell.Type != content.Number {
				return fmt.Errorf("a Chart's column %q is not of numbers", column.Label)
			}
		}
	}
	return nil
}

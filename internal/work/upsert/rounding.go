package upsert

import (
	"strings"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/message"
)

// PostgreSQL rounds a number to its column's scale without a word. It would store another value than the check has shown.

// readScales finds the fields whose columns round.
func (b *Batch) readScales() error {
	info, err := b.table.Info(b.own)
	if err != nil {
		return err
	}
	b.scales = map[string]int32{}
	for name, binding := range b.grant.Action.Bindings {
		if column := info.Column(binding.Columns[0]); binding.Picked == nil && column != nil && column.Scale != nil {
			b.scales[name] = *column.Scale
		}
	}
	return nil
}

// checkRounding refuses a row with a number that its column would round.
func (b *Batch) checkRounding(r *row) error {
	for _, field := range r.given {
		scale, rounds := b.scales[field.Name]
		if rounds && !fitsScale(r.Canonical[b.file.IndexOf(field.Name)][0], scale) {
			return b.file.RejectFields(forms.Errors{field.Name: tooPrecise(scale)})
		}
	}
	return nil
}

// fitsScale is true of text that is not a plain number, which is left to PostgreSQL.
func fitsScale(text string, scale int32) bool {
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) <= int(scale) {
		return true
	}
	number, err := decimal.NewFromString(text)
	// Rounding takes as long as an exponent is large.
	return err != nil || strings.ContainsAny(text, "eE") || number.Equal(number.Round(scale))
}

func tooPrecise(scale int32) message.Text {
	switch {
	case scale == 0:
		return message.New("must be a whole number")
	case scale < 0:
		return message.New("must be a multiple of %s", decimal.New(1, -scale))
	}
	return message.New("must have at most %s", message.Count(int64(scale), "decimal place", "decimal places"))
}

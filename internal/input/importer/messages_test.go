package importer

import (
	"strings"
	"testing"
)

func TestOnlyAScriptIsToldTheOptionThatRemovesABlocker(t *testing.T) {
	for _, c := range []struct{ file, forPage, forScript string }{
		{"name\nx", "choose the column that holds it.", "choose the column that holds it (column.sku)."},
		{"SKU,Item code\nA,B", "Remove one, or choose one.", "Remove one, or choose one (column.sku)."},
		{"sku\n", "in row 1.", "in row 1."},
	} {
		blocker := inspect(t, products, c.file, "").Blockers[0]
		if !strings.HasSuffix(blocker.Text.String(), c.forPage) || !strings.HasSuffix(blocker.ForScript().String(), c.forScript) {
			t.Errorf("%q: got %q and %q", c.file, blocker.Text, blocker.ForScript())
		}
	}
}

func TestAShiftedRowThatFailsAgainHasOneReason(t *testing.T) {
	first := failedFile(t, products, "sku,price\nA,1\nB,12,50", "", 2, 3)
	if again := failedFile(t, products, first, "", 2, 3); again != first {
		t.Errorf("got  %q\nwant %q", again, first)
	}
}

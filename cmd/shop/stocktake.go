package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

type scans struct {
	Files []ix.File `form:"files,required,size=10MB,accept=.txt,items=5" label:"Scanner files" help:"Text files with one line, holding the SKU, for each unit scanned."`
}

type stockTakeResult struct {
	Scanned  int `json:"units_scanned"`
	Agree    int `json:"products_that_agree"`
	Disagree int `json:"products_that_differ"`
	Unknown  int `json:"unknown_skus"`
}

// difference is a SKU whose count is not what is on record. OnRecord is nil if it is no product's.
type difference struct {
	SKU        string `gorm:"column:sku"`
	Difference int
	Scanned    int
	OnRecord   *int
	Product    string
}

func stockTake(ctx context.Context, r *ix.Run[scans]) (ix.Result, error) {
	counted := map[string]int{}
	for _, file := range r.Input.Files {
		if err := errors.Join(countScans(ctx, file, counted), r.Heartbeat(ctx)); err != nil {
			return ix.Result{}, err
		}
	}
	var result stockTakeResult
	for _, units := range counted {
		result.Scanned += units
	}

	// Every product is compared, and not only those that were scanned: the others may have gone missing.
	var differences []difference
	var batch []Product
	err := r.Scoped("products").FindInBatches(&batch, 5000, func(*gorm.DB, int) error {
		for _, p := range batch {
			scanned := counted[p.SKU]
			delete(counted, p.SKU)
			if scanned == p.Stock {
				result.Agree++
				continue
			}
			result.Disagree++
			differences = append(differences, difference{SKU: p.SKU, Difference: scanned - p.Stock, Scanned: scanned, OnRecord: &p.Stock, Product: p.Name})
		}
		r.Progress(int64(result.Agree+result.Disagree), 0)
		return r.Heartbeat(ctx)
	}).Error
	if err != nil {
		return ix.Result{}, err
	}
	result.Unknown = len(counted)
	for sku, scanned := range counted {
		differences = append(differences, difference{SKU: sku, Product: "Not a product", Scanned: scanned, Difference: scanned})
	}
	slices.SortFunc(differences, func(a, b difference) int {
		return cmp.Or(cmp.Compare(max(b.Difference, -b.Difference), max(a.Difference, -a.Difference)), cmp.Compare(a.SKU, b.SKU))
	})

	count := func(n int) decimal.Decimal { return decimal.NewFromInt(int64(n)) }
	// Scripts are given the value, and staff the figures and the table.
	return ix.Value(result).Show(
		ix.Figure{Label: "Units scanned", Value: count(result.Scanned)},
		ix.Figure{Label: "Products that agree", Value: count(result.Agree)},
		ix.Figure{Label: "Products that differ", Value: count(result.Disagree)},
		ix.Figure{Label: "Unknown SKUs", Value: count(result.Unknown)},
		ix.Table[difference]{Label: "Differences, largest first", Rows: differences},
	), nil
}

func countScans(ctx context.Context, file ix.File, counted map[string]int) error {
	content, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	notScans := ix.Failf("%s is not a UTF-8 text file with one SKU on each line.", file.Name)
	lines := bufio.NewScanner(content)
	for lines.Scan() {
		sku := strings.Trim(lines.Text(), "\ufeff \t")
		if !utf8.ValidString(sku) || strings.Contains(sku, "\x00") {
			return notScans
		}
		if sku != "" {
			counted[sku]++
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return notScans
	}
	return lines.Err()
}

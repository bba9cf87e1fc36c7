package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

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

func stockTake(ctx context.Context, r *ix.Run[scans]) (ix.Result, error) {
	counted := map[string]int{}
	for _, file := range r.Input.Files {
		if err := errors.Join(countScans(ctx, file, counted), r.Heartbeat(ctx)); err != nil {
			return ix.Result{}, err
		}
	}
	var result stockTakeResult
	for sku, units := range counted {
		result.Scanned += units
		var stock []int
		if err := r.Scoped("products").Where("sku = ?", sku).Limit(1).Pluck("stock", &stock).Error; err != nil {
			return ix.Result{}, err
		}
		var err error
		switch {
		case len(stock) == 0:
			result.Unknown++
			err = r.Logf(ctx, "%s is not a product", sku)
		case stock[0] != units:
			result.Disagree++
			err = r.Logf(ctx, "%s: %d scanned, %d on record", sku, units, stock[0])
		default:
			result.Agree++
		}
		if err != nil {
			return ix.Result{}, err
		}
		r.Progress(int64(result.Agree+result.Disagree+result.Unknown), int64(len(counted)))
	}
	summary := ix.Value(result)
	summary.Message = fmt.Sprintf("Products whose count differs: %d. Unknown SKUs: %d. The log names them.", result.Disagree, result.Unknown)
	return summary, nil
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

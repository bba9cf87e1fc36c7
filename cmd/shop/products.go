package main

import (
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

// Product is something a tenant sells.
type Product struct {
	ID          int64
	TenantID    int64
	SKU         string `gorm:"column:sku"`
	Name        string
	Price       decimal.Decimal
	Stock       int
	AvailableOn *time.Time `gorm:"type:date"`
}

const (
	lowStock = 10
	// fullShelf is the stock at which the bar in its cell is full.
	fullShelf = 100
)

// printer writes numbers as the reader of a page does.
func printer(ctx context.Context) *message.Printer {
	return message.NewPrinter(language.Make(ix.Language(ctx)))
}

func products(policy ix.Policy) ix.Resource[Product] {
	return ix.Resource[Product]{
		Name: "products", Icon: "box", Policy: policy, Order: "sku",
		Title: func(p *Product) string { return p.Name + " (" + p.SKU + ")" },
		Columns: []ix.Column[Product]{
			{Name: "sku", Sort: true}, {Name: "name", Sort: true}, {Name: "price", Currency: currency, Sort: true},
			{Name: "stock", Sort: true, Cell: stockCell}, {Name: "available_on", Sort: true},
		},
		Search: []string{"sku", "name"},
		Filters: []ix.Filter{{
			Name: "stock", Choices: []ix.Choice{{Value: "none", Label: "Out of stock"}, {Value: "low", Label: "Low stock"}},
			Where: func(db *gorm.DB, value string) *gorm.DB {
				if value == "none" {
					return db.Where("stock <= 0")
				}
				return db.Where("stock BETWEEN 1 AND ?", lowStock)
			},
		}},
		Record: []ix.Action[Product]{
			{Name: "adjust-stock", Label: "Adjust stock {of}", Icon: "pencil", Allow: staff, Do: ix.Execute(adjustStock)},
			{Name: "duplicate", Icon: "box", Allow: staff, Do: ix.Execute(duplicate)},
			editProductAction, deleteProductAction,
		},
		Bulk: []ix.Action[Product]{repriceAction, ix.Export[Product](staff), deleteProductAction},
		Resource: []ix.Action[ix.NoTarget]{
			importAction,
			{
				Name: "stock-take", Icon: "upload", Allow: staffOfTenant, Do: ix.Async(ix.Opaque("products.stock-take", stockTake, ix.Repeatable())),
				Description: "Compares what was scanned on the shelves with the stock on record. A product that was not scanned counts as none. Nothing is changed.",
			},
			{
				Name: "stock-summary", Icon: "download", Allow: staff, Do: ix.ExecuteResource(stockSummary),
				Description: "A CSV file with the number of products, the units in stock, and what they are worth.", Confirm: "Download it now?",
			},
		},
	}
}

type productDetails struct {
	SKU         string          `form:"sku,required,max=40"`
	Name        string          `form:"name,required,max=200"`
	Price       decimal.Decimal `form:"price,required,min=0,max=1000000,scale=2"`
	Stock       int             `form:"stock,required,min=0,max=1000000" default:"0"`
	AvailableOn *time.Time      `form:"available_on,date"`
}

var (
	createProductAction = ix.Create[Product, productDetails](staff).With(ix.Undoable(week))
	editProductAction   = ix.Update[Product, productDetails](staff).With(ix.Undoable(week))
	deleteProductAction = ix.Delete[Product](managers).With(ix.Undoable(week))
)

type adjustment struct {
	Change int `form:"change,required,min=-100000,max=100000" help:"Negative to take stock out."`
}

func adjustStock(_ context.Context, r *ix.Run[adjustment], p *Product) (ix.Result, error) {
	// Here and not in Validate, because only here is the product locked.
	stock := p.Stock + r.Input.Change
	if stock < 0 {
		return ix.Result{}, ix.Invalid("change", "is more than the %d in stock", p.Stock)
	}
	return ix.Flash("%s now has %d in stock.", p.SKU, stock), r.DB.Model(p).Update("stock", stock).Error
}

type duplication struct {
	SKU   string           `form:"sku,required,max=40" label:"New SKU"`
	Price *decimal.Decimal `form:"price,min=0,max=1000000,scale=2" help:"Leave it empty to keep the price."`
}

func duplicate(_ context.Context, r *ix.Run[duplication], p *Product) (ix.Result, error) {
	var taken int64
	if err := r.DB.Model(&Product{}).Where("tenant_id = ? AND sku = ?", p.TenantID, r.Input.SKU).Count(&taken).Error; err != nil {
		return ix.Result{}, err
	}
	if taken > 0 {
		return ix.Result{}, ix.Invalid("sku", "is already in use")
	}
	copied := Product{TenantID: p.TenantID, SKU: r.Input.SKU, Name: p.Name, Price: p.Price}
	if r.Input.Price != nil {
		copied.Price = *r.Input.Price
	}
	err := r.DB.Create(&copied).Error
	return ix.Result{Message: "This is the copy.", Redirect: "products/" + strconv.FormatInt(copied.ID, 10)}, err
}

func stockSummary(_ context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
	var sum struct{ Products, Units, Worth string }
	err := r.Scoped("products").
		Select("count(*) AS products, coalesce(sum(stock), 0) AS units, coalesce(sum(stock * price), 0) AS worth").Scan(&sum).Error
	return ix.Download("stock-summary.csv", "text/csv", func(w io.Writer) error {
		return csv.NewWriter(w).WriteAll([][]string{{"products", "units", "worth"}, {sum.Products, sum.Units, sum.Worth}})
	}), err
}

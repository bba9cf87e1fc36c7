package interactions_test

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
)

// sheet is the upload of an import.
func sheet(text string) []interactiontest.File {
	return []interactiontest.File{{Field: "file", Name: "sheet.csv", Content: []byte(text)}}
}

func ExampleImport() {
	type productRow struct {
		SKU   string          `form:"sku,required" aliases:"code|item number"`
		Name  string          `form:"name,required"`
		Price decimal.Decimal `form:"price,required,min=0"`
		Stock int             `form:"stock"`
	}

	importing := ix.Import[Product, productRow]("products.import", ix.MatchBy("sku"), ix.Undoable(7*24*time.Hour))

	products := ix.Resource[Product]{
		Name: "products", Policy: byTenant,
		Columns:  []ix.Column[Product]{{Name: "sku"}, {Name: "name"}, {Name: "price"}, {Name: "stock"}},
		Resource: []ix.Action[ix.NoTarget]{{Name: "import", Allow: staff, Do: ix.Async(importing)}},
	}

	s := openShop(products)
	defer s.Close()
	run := s.submit(call{Action: "products.import", Files: sheet("Code;Name;Price (EUR)\nMUG;;9,50\nTEA;Tea;4,00\nPOT;Pot;12,00\n")})
	fmt.Println(run.Created, "new,", run.Updated, "changed,", run.Unchanged, "unchanged")
	s.print("SELECT sku, name, price, stock FROM products ORDER BY id")
	// Output:
	// completed
	// 1 new, 1 changed, 1 unchanged
	// (MUG,Mug,9.50,10) (TEA,Tea,4.00,0) (POT,Pot,12.00,0)
}

func ExamplePerRow() {
	type deliveryRow struct {
		Product  int64 `form:"product,required,pick=products"`
		Quantity int   `form:"quantity,required,min=1"`
	}

	receiving := ix.PerRow("products.receive",
		func(ctx context.Context, r *ix.Run[ix.Upload], row deliveryRow) error {
			return r.DB.Model(&Product{ID: row.Product}).Update("stock", gorm.Expr("stock + ?", row.Quantity)).Error
		}, ix.OnFailure(ix.Continue))

	s := openShop(ix.Resource[Product]{Name: "products", Policy: byTenant, Resource: []ix.Action[ix.NoTarget]{{Name: "receive", Allow: staff, Do: ix.Async(receiving)}}})
	defer s.Close()
	s.submit(call{Action: "products.receive", Files: sheet("product,quantity\n1,5\n2,many\n9,1\n")})
	s.print("SELECT sku, stock FROM products ORDER BY id")
	// Output:
	// completed_with_errors
	// 3: quantity (column B): "many" is not a number.
	// 4: product (column A) was not found.
	// (MUG,15) (TEA,0)
}

func ExampleExport() {
	orders := ix.Resource[Order]{
		Name: "orders", Policy: byTenant,
		Columns: []ix.Column[Order]{{Name: "id"}, {Name: "customer_id", Link: "customers"}, {Name: "total"}},
		Bulk:    []ix.Action[Order]{ix.Export[Order](staff)},
	}

	s := openShop(orders)
	defer s.Close()
	s.submit(call{Action: "orders.export", All: true, Input: url.Values{"references": {"title"}}})
	// Output:
	// completed
	// id,customer,total
	// 1,Ada,16.00
	// 2,Ada,20.00
	// 3,Bo,1250.50
}

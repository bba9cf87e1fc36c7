package main

import (
	"fmt"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

// OrderItem is a line of an order. Its key is two columns.
type OrderItem struct {
	OrderID   int64 `gorm:"primaryKey;autoIncrement:false"`
	LineNo    int   `gorm:"primaryKey;autoIncrement:false"`
	ProductID int64
	Quantity  int
}

// ofTenantsOrders is the scope of a table that knows its tenant only through its order.
func ofTenantsOrders(db *gorm.DB, actor ix.Actor) *gorm.DB {
	return db.Where("order_id IN (SELECT id FROM orders WHERE tenant_id = ?)", actor.TenantID)
}

func orderItems(policy ix.Policy) ix.Resource[OrderItem] {
	return ix.Resource[OrderItem]{
		Name: "order-items", Icon: "table", Policy: policy, Order: "order_id",
		Title: func(i *OrderItem) string { return fmt.Sprintf("Order %d, line %d", i.OrderID, i.LineNo) },
		Columns: []ix.Column[OrderItem]{
			{Name: "line_no", Label: "Line"},
			{Name: "order_id", Link: "orders", Sort: true},
			{Name: "product_id", Link: "products"},
			{Name: "quantity"},
			{Name: "product.stock", Label: "In stock"},
		},
		Search:  []string{"order_id", "products.sku", "products.name"},
		Parents: []ix.Parent{{Resource: "orders", Column: "order_id"}, {Resource: "products", Column: "product_id"}},
		Record:  []ix.Action[OrderItem]{ix.Update[OrderItem, amount](staff)},
		Bulk:    []ix.Action[OrderItem]{ix.Export[OrderItem](staff)},
	}
}

type amount struct {
	Quantity int `form:"quantity,required,min=1,max=10000"`
}

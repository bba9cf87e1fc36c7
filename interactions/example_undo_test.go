package interactions_test

import (
	"context"
	"fmt"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
)

func ExamplePreviewable() {
	shipping := ix.PerRecord("orders.ship", ship, ix.OnFailure(ix.Continue), ix.Previewable())

	s := openShop(onOrders(ix.Action[Order]{Name: "ship", Allow: staff, Do: ix.Async(shipping)}))
	defer s.Close()
	preview, err := interactiontest.Preview[Order](s.desk, call{Action: "orders.ship", As: person("staff"), IDs: []string{"1", "2"}})
	s.must(err)
	fmt.Println(preview[0].Before.Status, "to", preview[0].After.Status)
	fmt.Println(preview[1].Reason)
	s.print("SELECT status FROM orders WHERE id = 1")
	// Output:
	// paid to shipped
	// The order is not paid.
	// (paid)
}

func ExampleUndoable() {
	refund := func(ctx context.Context, r *ix.Run[ix.NoInput], o *Order) error {
		if err := r.DB.Create(&Refund{OrderID: o.ID, Amount: o.Total}).Error; err != nil {
			return err
		}
		restock := `UPDATE products SET stock = stock + quantity FROM order_items
			WHERE products.id = product_id AND order_id = ?`
		if err := r.DB.Exec(restock, o.ID).Error; err != nil {
			return err
		}
		return r.DB.Model(o).Update("status", "refunded").Error
	}

	refunding := ix.PerRecord("orders.refund", refund,
		ix.Undoable(7*24*time.Hour),
		ix.Writes[Refund](),          // besides the orders, and what cascades from them
		ix.Counter[Product]("stock"), // others change it all day, so take back only the difference
	)

	s := openShop(onOrders(ix.Action[Order]{Name: "refund", Allow: staff, Do: ix.Async(refunding)}))
	defer s.Close()
	const state = "SELECT status, stock, (SELECT count(*) FROM refunds) FROM orders, products WHERE orders.id = 1 AND products.id = 1"
	run := s.submit(call{Action: "orders.refund", IDs: []string{"1"}})
	s.print(state)
	s.must(s.desk.DB.Exec("UPDATE products SET stock = stock - 5").Error) // Five are sold meanwhile.
	s.undo(run, "staff")
	s.print(state)
	// Output:
	// completed
	// (refunded,12,1)
	// undo: completed
	// (paid,5,0)
}

func ExampleLeaves() {
	shipping := ix.PerRecord("orders.ship", func(ctx context.Context, r *ix.Run[ix.NoInput], o *Order) error {
		if err := r.DB.Exec("INSERT INTO outbox VALUES (?)", o.ID).Error; err != nil {
			return err
		}
		return r.DB.Model(o).Update("status", "shipped").Error
	}, ix.Undoable(time.Hour), ix.Leaves("outbox"))

	s := openShop(onOrders(ix.Action[Order]{Name: "ship", Allow: staff, Do: ix.Async(shipping)}))
	defer s.Close()
	s.undo(s.submit(call{Action: "orders.ship", IDs: []string{"1"}}), "staff")
	s.print("SELECT id, status FROM orders JOIN outbox ON id = order_id")
	// Output:
	// completed
	// undo: completed
	// (1,paid)
}

func ExampleAction_With() {
	remove := ix.Delete[Order](managers).With(ix.Undoable(24 * time.Hour))

	s := openShop(onOrders(remove))
	defer s.Close()
	run := s.submit(call{Action: "orders.delete", As: person("manager"), IDs: []string{"1"}})
	s.print("SELECT count(*) FROM orders")
	s.undo(run, "manager")
	s.print("SELECT count(*) FROM orders")
	// Output:
	// completed
	// (3)
	// undo: completed
	// (4)
}

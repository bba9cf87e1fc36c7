package interactions_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net/url"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

func Example() {
	type archiving struct {
		Reason string `form:"reason,required,max=200"`
	}

	archive := ix.PerRecord("orders.archive",
		func(ctx context.Context, r *ix.Run[archiving], o *Order) error {
			if o.Status == "disputed" {
				return ix.Failf("The order has an open dispute.")
			}
			return r.DB.Model(o).Updates(Order{Status: "archived", Note: r.Input.Reason}).Error
		}, ix.OnFailure(ix.Continue), ix.Previewable(), ix.Undoable(7*24*time.Hour))

	orders := ix.Resource[Order]{
		Name:   "orders",
		Policy: ix.Policy{Name: "orders-by-tenant", Scope: ix.InTenant("tenant_id")},
		Bulk:   []ix.Action[Order]{{Name: "archive", Allow: ix.Roles("staff"), Do: ix.Async(archive)}},
	}

	s := openShop(orders)
	defer s.Close()
	run := s.submit(call{Action: "orders.archive", All: true, Input: url.Values{"reason": {"old"}}})
	s.print("SELECT id, status FROM orders ORDER BY id")
	s.undo(run, "staff")
	s.print("SELECT id, status FROM orders ORDER BY id")
	// Output:
	// completed_with_errors
	// 2: The order has an open dispute.
	// (1,archived) (2,disputed) (3,archived) (4,paid)
	// undo: completed
	// (1,paid) (2,disputed) (3,paid) (4,paid)
}

func ExampleExecute() {
	type annotation struct {
		Note string `form:"note,required,long"`
	}

	annotate := ix.Action[Order]{
		Name: "annotate", Allow: staff,
		Do: ix.Execute(func(ctx context.Context, r *ix.Run[annotation], o *Order) (ix.Result, error) {
			err := r.DB.Model(o).Update("note", r.Input.Note).Error
			return ix.Flash("The note has been saved."), err
		}),
	}

	s := openShop(onOrders(annotate))
	defer s.Close()
	s.submit(call{Action: "orders.annotate", IDs: []string{"1"}, Input: url.Values{"note": {"Fragile"}}})
	s.print("SELECT note FROM orders WHERE id = 1")
	// Output:
	// completed The note has been saved.
	// (Fragile)
}

func ExamplePerRecord() {
	shipping := ix.PerRecord("orders.ship",
		func(ctx context.Context, r *ix.Run[ix.NoInput], o *Order) error {
			if o.Status != "paid" {
				return ix.Failf("The order is not paid.")
			}
			return r.DB.Model(o).Update("status", "shipped").Error
		}, ix.OnFailure(ix.Continue))

	ship := ix.Action[Order]{Name: "ship", Allow: staff, Do: ix.Async(shipping)}

	s := openShop(onOrders(ship))
	defer s.Close()
	s.submit(call{Action: "orders.ship", All: true})
	s.print("SELECT id, status FROM orders ORDER BY id")
	// Output:
	// completed_with_errors
	// 2: The order is not paid.
	// (1,shipped) (2,disputed) (3,shipped) (4,paid)
}

func ExampleEdit() {
	type repricing struct {
		Factor decimal.Decimal `form:"factor,required,min=0.5,max=2"`
	}

	reprice := ix.Edit("products.reprice",
		func(ctx context.Context, r *ix.EditRun[repricing], p *Product) error {
			p.Price = p.Price.Mul(r.Input.Factor).Round(2)
			return nil
		}, ix.Undoable(7*24*time.Hour))

	s := openShop(ix.Resource[Product]{Name: "products", Policy: byTenant, Bulk: []ix.Action[Product]{{Name: "reprice", Allow: staff, Do: ix.Async(reprice)}}})
	defer s.Close()
	s.submit(call{Action: "products.reprice", All: true, Input: url.Values{"factor": {"1.1"}}})
	s.print("SELECT sku, price FROM products ORDER BY id")
	// Output:
	// completed
	// (MUG,8.80) (TEA,4.40)
}

func ExamplePerBatch() {
	shipping := ix.PerBatch("orders.ship",
		func(ctx context.Context, r *ix.Run[ix.NoInput], orders []*Order) error {
			var ids []int64
			for _, o := range orders {
				if o.Status != "paid" {
					ix.FailRecord(r, o, ix.Failf("The order is not paid."))
					continue
				}
				ids = append(ids, o.ID)
			}
			return r.DB.Model(&Order{}).Where("id IN ?", ids).Update("status", "shipped").Error
		}, ix.OnFailure(ix.Continue))

	s := openShop(onOrders(ix.Action[Order]{Name: "ship", Allow: staff, Do: ix.Async(shipping)}))
	defer s.Close()
	s.submit(call{Action: "orders.ship", All: true})
	s.print("SELECT id, status FROM orders ORDER BY id")
	// Output:
	// completed_with_errors
	// 2: The order is not paid.
	// (1,shipped) (2,disputed) (3,shipped) (4,paid)
}

func ExampleInSQL() {
	closing := ix.InSQL[Order]("orders.close",
		func(ctx context.Context, r *ix.Run[ix.NoInput], orders *gorm.DB) error {
			return orders.Update("status", "archived").Error
		}, ix.OnFailure(ix.Continue), ix.Lanes(2))

	closeOrders := ix.Action[Order]{
		Name: "close", Allow: staff, Do: ix.Async(closing),
		WhenSQL: func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("status <> 'disputed'") },
	}

	s := openShop(onOrders(closeOrders))
	defer s.Close()
	s.submit(call{Action: "orders.close", All: true})
	s.print("SELECT id, status FROM orders ORDER BY id")
	// Output:
	// completed
	// (1,archived) (2,disputed) (3,archived) (4,paid)
}

// In InSQL work, the query leaves out a record from the moment that it is failed.
func ExampleFailRecord() {
	refunding := ix.InSQL[Order]("orders.refund", func(ctx context.Context, r *ix.Run[ix.NoInput], orders *gorm.DB) error {
		var large []*Order
		if err := orders.Where("total > 1000").Find(&large).Error; err != nil {
			return err
		}
		for _, o := range large {
			ix.FailRecord(r, o, ix.Failf("The order is too large to refund in bulk."))
		}
		return r.DB.Exec("INSERT INTO refunds (order_id, amount) ?", orders.Select("id, total")).Error
	}, ix.OnFailure(ix.Continue))

	s := openShop(onOrders(ix.Action[Order]{Name: "refund", Allow: staff, Do: ix.Async(refunding)}))
	defer s.Close()
	s.submit(call{Action: "orders.refund", All: true})
	s.print("SELECT order_id, amount FROM refunds ORDER BY 1")
	// Output:
	// completed_with_errors
	// 3: The order is too large to refund in bulk.
	// (1,16.00) (2,20.00)
}

func ship(_ context.Context, r *ix.Run[ix.NoInput], o *Order) error {
	if o.Status != "paid" {
		return ix.Failf("The order is not paid.")
	}
	return r.DB.Model(o).Update("status", "shipped").Error
}

func ExampleLanes() {
	shipping := ix.PerRecord("orders.ship", ship, ix.OnFailure(ix.Continue), ix.Lanes(4))

	s := openShop(onOrders(ix.Action[Order]{Name: "ship", Allow: staff, Do: ix.Async(shipping)}))
	defer s.Close()
	s.submit(call{Action: "orders.ship", IDs: []string{"1", "3"}})
	s.print("SELECT id, status FROM orders ORDER BY id")
	// Output:
	// completed
	// (1,shipped) (2,disputed) (3,shipped) (4,paid)
}

func ExamplePauseOnFailures() {
	shipping := ix.PerRecord("orders.ship", ship, ix.OnFailure(ix.Continue), ix.PauseOnFailures(20, 100))

	s := openShop(onOrders(ix.Action[Order]{Name: "ship", Allow: staff, Do: ix.Async(shipping)}))
	defer s.Close()
	s.must(s.desk.DB.Exec("INSERT INTO orders (tenant_id, customer_id, status, total) SELECT 1, 1, 'open', 1 FROM generate_series(1, 3000)").Error)
	run, err := s.desk.Submit(call{Action: "orders.ship", As: person("staff"), All: true})
	s.must(err)
	fmt.Println(run.Outcome)
	// Output:
	// paused
}

// sendReceipt stands for a mail service's client.
func sendReceipt(_ context.Context, orderID int64, _ string) error {
	if orderID == 2 {
		return ix.Uncertain(ix.Failf("The mail service did not answer."))
	}
	return nil
}

func ExampleExternal() {
	sending := ix.External("orders.send-receipt",
		func(ctx context.Context, r *ix.Run[ix.NoInput], o *Order, idempotencyKey string) error {
			return sendReceipt(ctx, o.ID, idempotencyKey)
		}, ix.OnFailure(ix.Continue), ix.Concurrency(8), ix.RateLimit(100, time.Second))

	s := openShop(onOrders(ix.Action[Order]{Name: "send-receipt", Allow: staff, Do: ix.Async(sending)}))
	defer s.Close()
	run := s.submit(call{Action: "orders.send-receipt", All: true})
	fmt.Println(run.Succeeded, "sent,", run.Uncertain, "uncertain")
	// Output:
	// completed_with_errors
	// 2: The mail service did not answer.
	// 2 sent, 1 uncertain
}

func ExampleOpaque() {
	counting := ix.Opaque("orders.count", func(ctx context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
		statuses, counts := []string{"paid", "disputed"}, map[string]int64{}
		for i, status := range statuses {
			if err := r.Heartbeat(ctx); err != nil {
				return ix.Result{}, err
			}
			var count int64
			if err := r.Scoped("orders").Where("status = ?", status).Count(&count).Error; err != nil {
				return ix.Result{}, err
			}
			counts[status] = count
			r.Progress(int64(i+1), int64(len(statuses)))
		}
		return ix.Value(counts), nil
	}, ix.Repeatable())

	s := openShop(besideOrders(ix.Action[ix.NoTarget]{Name: "count", Allow: staff, Do: ix.Async(counting)}))
	defer s.Close()
	s.submit(call{Action: "orders.count"})
	// Output:
	// completed {"disputed":1,"paid":2}
}

// Work that is started again after a crash goes on from its last checkpoint.
func ExampleSaveCheckpoint() {
	rebuilding := ix.Opaque("orders.rebuild", func(ctx context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
		done, err := ix.LastCheckpoint[int](r)
		if err != nil {
			return ix.Result{}, err
		}
		for quarter := done + 1; quarter <= 4; quarter++ {
			if err := r.Logf(ctx, "Q%d", quarter); err != nil {
				return ix.Result{}, err
			}
			if err := ix.SaveCheckpoint(ctx, r, quarter); err != nil {
				return ix.Result{}, err
			}
		}
		return ix.Result{}, nil
	}, ix.Repeatable())

	s := openShop(besideOrders(ix.Action[ix.NoTarget]{Name: "rebuild", Allow: staff, Do: ix.Async(rebuilding)}))
	defer s.Close()
	fmt.Println(s.submit(call{Action: "orders.rebuild"}).Log)
	// Output:
	// completed
	// [Q1 Q2 Q3 Q4]
}

func ExampleCollect() {
	listing := ix.Collect("orders.packing-list",
		func(ctx context.Context, r *ix.Run[ix.NoInput], orders iter.Seq2[*Order, error]) (ix.Result, error) {
			return ix.Download("packing-list.txt", "text/plain", func(w io.Writer) error {
				for o, err := range orders {
					if err != nil {
						return err
					}
					if _, err := fmt.Fprintln(w, "Order", o.ID); err != nil {
						return err
					}
				}
				return nil
			}), nil
		})

	s := openShop(ix.Resource[Order]{Name: "orders", Policy: byTenant, Bulk: []ix.Action[Order]{{Name: "packing-list", Allow: staff, Do: ix.Async(listing)}}})
	defer s.Close()
	s.submit(call{Action: "orders.packing-list", IDs: []string{"1", "3"}})
	// Output:
	// completed
	// Order 1
	// Order 3
}

func ExampleAsyncWith() {
	type annotation struct {
		Note string `form:"note,required"`
	}
	annotating := ix.PerRecord("orders.annotate", func(ctx context.Context, r *ix.Run[annotation], o *Order) error {
		return r.DB.Model(o).Update("note", r.Input.Note).Error
	})
	markFragile := ix.Action[Order]{
		Name: "mark-fragile", Label: "Mark {} fragile", Allow: staff,
		Do: ix.AsyncWith(annotating, func(ix.NoInput) annotation { return annotation{Note: "Fragile"} }),
	}

	s := openShop(onOrders(markFragile))
	defer s.Close()
	s.submit(call{Action: "orders.mark-fragile", IDs: []string{"1", "3"}})
	s.print("SELECT id FROM orders WHERE note = 'Fragile' ORDER BY id")
	// Output:
	// completed
	// (1) (3)
}

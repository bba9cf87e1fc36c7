//go:build unix

package main

import (
	"context"
	"os"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

// benchVariable turns the test binary into the shop, with the benchmarks' actions added.
const benchVariable, profileVariable = "SHOP_BENCH", "SHOP_BENCH_PROFILE"

func init() {
	if os.Getenv(benchVariable) == "" {
		return
	}
	if path := os.Getenv(profileVariable); path != "" {
		go profileUntilSignalled(path)
	}
	settings := config()
	resource := settings.Portals[0].Resources[0].(ix.Resource[Order])
	for name, work := range benchWork {
		resource.Bulk = append(resource.Bulk, unlessArchived(ix.Action[Order]{Name: name, Allow: staff, Do: work})...)
	}
	settings.Portals[0].Resources[0] = resource
	runInstead = func() { rundesk.Main(settings) }
}

// Every way makes the same change: it archives an order and adds mark to its note, so that a second time shows.
const mark = "x"

func archiveOne(db *gorm.DB, o *Order) error {
	return db.Model(o).Updates(Order{Status: "archived", Note: o.Note + mark}).Error
}

func archiveSet(set *gorm.DB) error {
	return set.Model(&Order{}).Updates(map[string]any{"status": "archived", "note": gorm.Expr("note || ?", mark)}).Error
}

// failing makes the orders whose id is divisible by Every fail, before their write or after it.
type failing struct {
	Every      int64 `form:"every"`
	AfterWrite bool  `form:"after_write"`
}

func (f failing) around(id int64, write func() error) error {
	if f.Every == 0 || id%f.Every != 0 {
		return write()
	}
	if f.AfterWrite {
		if err := write(); err != nil {
			return err
		}
	}
	return errDisputed
}

func eachOrder(_ context.Context, r *ix.Run[failing], o *Order) error {
	return r.Input.around(o.ID, func() error { return archiveOne(r.DB, o) })
}

func manyOrders(_ context.Context, r *ix.Run[failing], orders []*Order) error {
	for _, o := range orders {
		if r.Input.Every > 0 && o.ID%r.Input.Every == 0 {
			return errDisputed
		}
	}
	return archiveSet(r.DB.Where("id IN ?", idsOf(orders)))
}

// namingOrders is manyOrders with its failures named.
func namingOrders(_ context.Context, r *ix.Run[failing], orders []*Order) error {
	var rest []int64
	for _, o := range orders {
		if r.Input.Every > 0 && o.ID%r.Input.Every == 0 {
			ix.FailRecord(r, o, errDisputed)
		} else {
			rest = append(rest, o.ID)
		}
	}
	return archiveSet(r.DB.Where("id IN ?", rest))
}

func heldOrders(_ context.Context, _ *ix.Run[ix.NoInput], orders *gorm.DB) error {
	return archiveSet(orders)
}

func editOrder(_ context.Context, _ *ix.EditRun[ix.NoInput], o *Order) error {
	o.Status, o.Note = "archived", o.Note+mark
	return nil
}

// stampOrder notes when the work was called, in microseconds.
func stampOrder(_ context.Context, r *ix.Run[ix.NoInput], o *Order) error {
	return r.DB.Model(o).Update("note", strconv.FormatInt(time.Now().UnixMicro(), 10)).Error
}

var benchWork = map[string]ix.Work[Order]{
	"per-record":       ix.Async(ix.PerRecord("bench.per-record", eachOrder, ix.OnFailure(ix.Continue))),
	"transactional":    ix.Async(ix.PerRecord("bench.transactional", eachOrder, ix.OnFailure(ix.Transactional))),
	"per-batch":        ix.Async(ix.PerBatch("bench.per-batch", manyOrders, ix.OnFailure(ix.Continue))),
	"naming":           ix.Async(ix.PerBatch("bench.naming", namingOrders, ix.OnFailure(ix.Continue))),
	"in-sql":           ix.Async(ix.InSQL[Order]("bench.in-sql", heldOrders, ix.OnFailure(ix.Continue))),
	"in-sql-undoable":  ix.Async(ix.InSQL[Order]("bench.in-sql-undoable", heldOrders, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour))),
	"in-sql-lanes":     ix.Async(ix.InSQL[Order]("bench.in-sql-lanes", heldOrders, ix.OnFailure(ix.Continue), ix.Lanes(2))),
	"per-record-lanes": ix.Async(ix.PerRecord("bench.per-record-lanes", eachOrder, ix.OnFailure(ix.Continue), ix.Lanes(4))),
	"in-memory":        ix.Async(ix.Edit("bench.edit", editOrder, ix.OnFailure(ix.Continue))),
	"undoable":         ix.Async(ix.Edit("bench.undoable", editOrder, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour))),
	"journaled":        ix.Async(ix.PerRecord("bench.journaled", eachOrder, ix.OnFailure(ix.Continue), ix.Undoable(time.Hour))),
	"stamp":            ix.Async(ix.PerRecord("bench.stamp", stampOrder)),
}

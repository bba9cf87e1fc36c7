package interactions_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
)

// echo is an action that answers with what its form was given.
func echo[In any]() ix.Resource[Order] {
	return onOrders(ix.Action[Order]{Name: "echo", Allow: staff, Do: ix.Execute(func(_ context.Context, r *ix.Run[In], _ *Order) (ix.Result, error) {
		return ix.Value(r.Input), nil
	})})
}

// fillIn submits the form of echo on the first order, with inputs as in a query string.
func (s *shop) fillIn(inputs string) {
	values, err := url.ParseQuery(inputs)
	s.must(err)
	s.submit(call{Action: "orders.echo", IDs: []string{"1"}, Input: values})
}

// The work's input struct is its form.
func Example_form() {
	type shipping struct {
		ShipOn  time.Time `form:"ship_on,required,date,min=today" default:"today" help:"When the parcels leave."`
		Carrier string    `form:"carrier,required,choices=post|courier"`
		Payer   *int64    `form:"payer,pick=customers" label:"Billed to"`
	}

	s := openShop(echo[shipping]())
	defer s.Close()
	s.fillIn("ship_on=3 April 2099&carrier=post&payer=2")
	s.fillIn("carrier=pigeon&payer=3")
	// Output:
	// completed {"ShipOn":"2099-04-03T00:00:00Z","Carrier":"post","Payer":2}
	// refused: carrier must be one of the choices; payer was not found
}

type discount struct {
	Percent int `form:"percent,required,min=1,max=100"`
}

func (d discount) Validate(ctx context.Context, f ix.Form) error {
	if d.Percent > 20 && !f.Actor.HasRole("manager") {
		return ix.Invalid("percent", "can be more than 20 only for a manager")
	}
	return nil
}

func ExampleValidator() {
	s := openShop(echo[discount]())
	defer s.Close()
	s.fillIn("percent=10")
	s.fillIn("percent=50")
	// Output:
	// completed {"Percent":10}
	// refused: percent can be more than 20 only for a manager
}

type repayment struct {
	Amount decimal.Decimal `form:"amount,required"`
}

func (p *repayment) Defaults(ctx context.Context, f ix.Form) error {
	if order, ok := ix.RecordOf[Order](f); ok {
		p.Amount = order.Total
	}
	return nil
}

func ExampleDefaulter() {
	s := openShop(echo[repayment]())
	defer s.Close()
	s.fillIn("")
	// Output:
	// completed {"Amount":"16"}
}

type service string

func (service) Choices(ctx context.Context, f ix.Form) ([]ix.Choice, error) {
	if carrier, _ := ix.InputOf[string](f, "carrier"); carrier == "courier" {
		return ix.Choices("same_day", "next_day"), nil
	}
	return ix.Choices("first_class", "second_class"), nil
}

type delivery struct {
	Carrier string  `form:"carrier,required,choices=post|courier"`
	Service service `form:"service,required"`
}

func ExampleChooser() {
	s := openShop(echo[delivery]())
	defer s.Close()
	s.fillIn("carrier=courier&service=same_day")
	s.fillIn("carrier=post&service=same_day")
	// Output:
	// completed {"Carrier":"courier","Service":"same_day"}
	// refused: service does not go with what is entered for Carrier: choose it again
}

type productInStock int64

func (productInStock) PickScope(db *gorm.DB, f ix.Form) *gorm.DB { return db.Where("stock > 0") }

type replacement struct {
	Product productInStock `form:"product,required,pick=products"`
}

func ExamplePickScoper() {
	s := openShop(echo[replacement]())
	defer s.Close()
	s.fillIn("product=1")
	s.fillIn("product=2")
	// Output:
	// completed {"Product":1}
	// refused: product was not found
}

// statusOfTargets is an input whose choices are the statuses of the selected orders.
type statusOfTargets string

func (statusOfTargets) Choices(ctx context.Context, f ix.Form) ([]ix.Choice, error) {
	statuses := map[string]bool{}
	for order, err := range ix.TargetsOf[Order](f) {
		if err != nil {
			return nil, err
		}
		statuses[order.Status] = true
	}
	return ix.Choices(slices.Sorted(maps.Keys(statuses))...), nil
}

func ExampleTargetsOf() {
	type aligning struct {
		Status statusOfTargets `form:"status,required"`
	}

	s := openShop(echo[aligning]())
	defer s.Close()
	for _, ids := range [][]string{{"1", "2"}, {"1", "3"}} {
		s.submit(call{Action: "orders.echo", IDs: ids, Input: url.Values{"status": {"disputed"}}})
	}
	// Output:
	// completed {"Status":"disputed"}
	// refused: status is not a choice for what is selected: choose it again
}

func ExampleFile() {
	type attachment struct {
		Letter ix.File `form:"letter,required,size=10KB,accept=.txt"`
	}

	attach := func(ctx context.Context, r *ix.Run[attachment], o *Order) (ix.Result, error) {
		letter, err := r.Input.Letter.Open(ctx)
		if err != nil {
			return ix.Result{}, err
		}
		defer letter.Close()
		text, err := io.ReadAll(letter)
		if err != nil {
			return ix.Result{}, err
		}
		return ix.Result{}, r.DB.Model(o).Update("note", string(text)).Error
	}

	s := openShop(onOrders(ix.Action[Order]{Name: "attach-letter", Allow: staff, Do: ix.Execute(attach)}))
	defer s.Close()
	s.submit(call{Action: "orders.attach-letter", IDs: []string{"1"}, Files: []interactiontest.File{{Field: "letter", Name: "a.txt", Content: []byte("Thanks")}}})
	s.print("SELECT note FROM orders WHERE id = 1")
	// Output:
	// completed
	// (Thanks)
}

type annotation struct {
	Note string `form:"note,required"`
}

func saveNote(_ context.Context, r *ix.Run[annotation], o *Order) (ix.Result, error) {
	return ix.Result{}, r.DB.Model(o).Update("note", r.Input.Note).Error
}

func ExampleAction_conflictsOn() {
	annotate := ix.Action[Order]{Name: "annotate", Allow: staff, ConflictsOn: []string{"note"}, Do: ix.Execute(saveNote)}

	s := openShop(onOrders(annotate))
	defer s.Close()
	form := s.visit("staff", "/t/1/orders/1").Click("Annotate")
	s.must(s.desk.DB.Exec("UPDATE orders SET note = 'Theirs'").Error)
	fmt.Println(form.Submit(url.Values{"note": {"Mine"}}).Status)
	s.print("SELECT note FROM orders WHERE id = 1")
	// Output:
	// 409
	// (Theirs)
}

func ExampleCreate() {
	type productForm struct {
		SKU   string          `form:"sku,required"`
		Name  string          `form:"name,required"`
		Price decimal.Decimal `form:"price,required,min=0,scale=2"`
	}

	products := ix.Resource[Product]{
		Name: "products", Policy: byTenant,
		Resource: []ix.Action[ix.NoTarget]{ix.Create[Product, productForm](staff)},
		Record:   []ix.Action[Product]{ix.Update[Product, productForm](staff), ix.Delete[Product](managers)},
	}

	s := openShop(products)
	defer s.Close()
	s.submit(call{Action: "products.create", Input: url.Values{"sku": {"POT"}, "name": {"Pot"}, "price": {"12,50"}}})
	s.submit(call{Action: "products.edit", IDs: []string{"1"}, Input: url.Values{"price": {"9"}}})
	s.submit(call{Action: "products.delete", As: person("manager"), IDs: []string{"2"}})
	s.print("SELECT tenant_id, sku, price FROM products ORDER BY id")
	// Output:
	// completed Product 3 has been added.
	// completed Product 1 has been saved.
	// completed
	// (1,MUG,9.00) (1,POT,12.50)
}

func ExampleUpdate_relatedRecord() {
	type addressForm struct {
		Street string `form:"street,required"`
		City   string `form:"city,required"`
	}
	type customerForm struct {
		Name    string      `form:"name,required"`
		Address addressForm `form:"address,group"`
	}

	customers := ix.Resource[Customer]{
		Name: "customers", Policy: byTenant,
		Columns: []ix.Column[Customer]{{Name: "name"}, {Name: "address_id", Link: "addresses"}},
		Record:  []ix.Action[Customer]{ix.Update[Customer, customerForm](staff)},
	}
	addresses := ix.Resource[Address]{
		Name: "addresses", Policy: byTenant,
		Record: []ix.Action[Address]{ix.Update[Address, addressForm](staff)},
	}

	s := openShop(customers, addresses)
	defer s.Close()
	s.submit(call{Action: "customers.edit", IDs: []string{"1"}, Input: url.Values{"name": {"Ada L"}, "address.city": {"York"}}})
	s.print("SELECT name, city FROM customers JOIN addresses ON addresses.id = address_id")
	// Output:
	// completed Customer 1 has been saved.
	// ("Ada L",York)
}

func ExampleBulkDelete() {
	orders := ix.Resource[Order]{
		Name: "orders", Policy: byTenant,
		Bulk: []ix.Action[Order]{ix.BulkDelete[Order](managers, ix.Undoable(7*24*time.Hour))},
	}

	s := openShop(orders)
	defer s.Close()
	run := s.submit(call{Action: "orders.delete", As: person("manager"), All: true})
	fmt.Println(run.Tables["orders"].Deleted, "orders and", run.Tables["order_items"].Deleted, "items")
	s.undo(run, "manager")
	s.print("SELECT count(*) FROM order_items")
	// Output:
	// completed
	// 3 orders and 3 items
	// undo: completed
	// (3)
}

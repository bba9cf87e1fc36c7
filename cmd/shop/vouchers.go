package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	ix "github.com/rundesk/rundesk/interactions"
)

// Voucher is credit that a customer can spend.
type Voucher struct {
	ID         int64
	TenantID   int64
	CustomerID int64
	Code       string
	Amount     decimal.Decimal
	Line       string
	Channels   string
	Reusable   bool
	ExpiresAt  time.Time
	Signature  string
}

func vouchers(policy ix.Policy) ix.Resource[Voucher] {
	return ix.Resource[Voucher]{
		Name: "vouchers", Icon: "tag", Policy: policy,
		Columns: []ix.Column[Voucher]{
			{Name: "code"}, {Name: "customer_id", Link: "customers"}, {Name: "amount"}, {Name: "line", Label: "Product line"},
			{Name: "channels"}, {Name: "reusable"}, {Name: "expires_at", Label: "Expires"},
		},
		Search:  []string{"code", "customers.name"},
		Filters: []ix.Filter{{Name: "customer_id", Pick: "customers"}, {Name: "reusable"}},
		Parents: []ix.Parent{{Resource: "customers", Column: "customer_id"}},
	}
}

// voucherTerms shows the kinds of input that the other forms do not.
type voucherTerms struct {
	Code       voucherCode     `form:"code,required" help:"Such as SPRING-25."`
	Amount     decimal.Decimal `form:"amount,required,min=0.01,max=1000,scale=2"`
	Line       productLine     `form:"line" label:"Only for the product line"`
	Channels   []string        `form:"channels,required,choices=web|phone|store" default:"web"`
	ExpiresAt  time.Time       `form:"expires_at,required,min=now" label:"Expires"`
	Reusable   bool            `form:"reusable" label:"What is left can be spent later"`
	SigningKey string          `form:"signing_key,required,secret,min=8" help:"The tills' key. Only its signature is kept."`
}

// voucherCode is an input of the application's own type.
type voucherCode struct{ text string }

var voucherCodePattern = regexp.MustCompile(`^[A-Z0-9][A-Z0-9-]{3,19}$`)

func (c voucherCode) MarshalText() ([]byte, error) { return []byte(c.text), nil }

func (c *voucherCode) UnmarshalText(text []byte) error {
	c.text = strings.ToUpper(string(text))
	if !voucherCodePattern.MatchString(c.text) {
		return errors.New("use 4 to 20 letters, digits and hyphens")
	}
	return nil
}

// productLine is an input whose choices come from the records that the actor can see.
type productLine string

func (productLine) Choices(_ context.Context, f ix.Form) ([]ix.Choice, error) {
	var lines []string
	err := f.Scoped("products").Select("DISTINCT split_part(name, ' ', 1) AS line").Order("line").Limit(100).Scan(&lines).Error
	return ix.Choices(lines...), err
}

var giveVoucherAction = ix.Action[Customer]{
	Name: "give-voucher", Label: "Give a voucher {to}", Icon: "tag", Allow: staff,
	Do: ix.Async(ix.PerRecord("customers.give-voucher", giveVoucher, ix.OnFailure(ix.Continue))),
}

func giveVoucher(_ context.Context, r *ix.Run[voucherTerms], c *Customer) error {
	terms := r.Input
	if err := checkLine(r.DB, terms.Line, c); err != nil {
		return err
	}
	signature := hmac.New(sha256.New, []byte(terms.SigningKey))
	fmt.Fprintln(signature, c.ID, terms.Code.text, terms.Amount.StringFixed(2))
	added := r.DB.Clauses(clause.OnConflict{DoNothing: true}).Create(&Voucher{
		TenantID: c.TenantID, CustomerID: c.ID, Code: terms.Code.text, Amount: terms.Amount, Line: string(terms.Line),
		Channels: strings.Join(terms.Channels, ", "), Reusable: terms.Reusable, ExpiresAt: terms.ExpiresAt,
		Signature: hex.EncodeToString(signature.Sum(nil)),
	})
	if added.Error == nil && added.RowsAffected == 0 {
		return ix.Failf("The customer already has a voucher with this code.")
	}
	return added.Error
}

// checkLine is needed because an admin is offered every tenant's product lines.
func checkLine(db *gorm.DB, line productLine, c *Customer) error {
	if line == "" {
		return nil
	}
	var sold bool
	err := db.Raw("SELECT EXISTS (SELECT FROM products WHERE tenant_id = ? AND split_part(name, ' ', 1) = ?)", c.TenantID, line).Scan(&sold).Error
	if err == nil && !sold {
		return ix.Failf("The customer's tenant does not sell this product line.")
	}
	return err
}

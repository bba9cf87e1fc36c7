//go:build unix

package release_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestTheReleaseBeforeRefusesAFormWithGermanNumbers(t *testing.T) {
	d := halfDeployed(t)
	_, current := d.serve(d.program)
	d.exec("UPDATE products SET price = 100, sku = 'S' || id, tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme')")
	atNew, atOld := webtest.SignIn(t, current, "manager@acme.example", password), webtest.SignIn(t, d.address, "manager@acme.example", password)
	// fill opens a form on the new process, and returns what a browser would send.
	fill := func(form *webtest.Page, name, value string) (string, url.Values) {
		values := url.Values{name: {value}}
		for _, hidden := range form.Find("#action [type=hidden]").EachIter() {
			values.Add(hidden.AttrOr("name", ""), hidden.AttrOr("value", ""))
		}
		return form.Attrs("#action", "action")[0], values
	}
	adjust := func(change string) (string, url.Values) {
		return fill(atNew.Get("/t/acme/products/1/actions/adjust-stock").Follow(), "change", change)
	}
	reprice := func(percent string) (string, url.Values) {
		return fill(atNew.Post("/t/acme/products/actions/reprice/select", url.Values{"ids": {"1"}}).Follow(), "percent", percent)
	}
	d.exec("UPDATE products SET stock = 0")

	atOld.Post(adjust("7")).Want(http.StatusSeeOther)
	d.want("SELECT stock = 7 FROM products WHERE id = 1")

	atNew.Post("/t/acme/-/account/language", url.Values{"language": {"de"}}).Want(http.StatusSeeOther)
	atOld.Post(reprice("1.000")).Want(http.StatusBadRequest).Says("body", "This form is incomplete")
	address, typed := adjust("1.000")
	atOld.Post(address, typed).Want(http.StatusBadRequest).Says("body", "This form is incomplete")
	d.want("SELECT count(*) = 1 FROM rundesk.runs")
	atNew.Post(address, typed).Want(http.StatusSeeOther)
	d.want("SELECT stock = 1007 FROM products WHERE id = 1")

	// A German form with no number in it is the same in English.
	atOld.Post(fill(atNew.Get("/t/acme/orders/1/actions/annotate").Follow(), "note", "1.000")).Want(http.StatusSeeOther)
}

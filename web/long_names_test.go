package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rundesk/rundesk/internal/testkit/browsertest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// spills lists the text that reaches past its card or the window, and that nothing between the two scrolls or cuts off.
const spills = `(() => {
	const found = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
	while (texts.nextNode()) {
		const parent = texts.currentNode.parentElement, range = new Range();
		if (!parent.checkVisibility()) continue;
		range.selectNodeContents(texts.currentNode);
		let right = range.getBoundingClientRect().right;
		for (let around = parent; around; around = around.parentElement) {
			const edge = around.getBoundingClientRect().right;
			if (getComputedStyle(around).overflowX !== "visible") right = Math.min(right, edge);
			if (around.matches(".card, .side, html") && right > edge + 1) {
				found.push(parent.parentElement.localName + "." + parent.parentElement.className + " > " + parent.localName + "." + parent.className);
				break;
			}
		}
	}
	return [...new Set(found)];
})()`

func TestBrowserKeepsLongNamesWithinTheirCards(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	b, long := newBusySite(t), strings.Repeat("Wolfeschlegelstein", 11)
	for _, column := range strings.Fields(`tickets.subject folders.name rundesk.users.name rundesk.tenants.name
		rundesk.runs.initiator_name rundesk.runs.tenant_name rundesk.approvals.initiator_name rundesk.approvals.tenant_name`) {
		dot := strings.LastIndex(column, ".")
		b.exec("UPDATE "+column[:dot]+" SET "+column[dot+1:]+" = ? || md5(ctid::text)", long[:160])
	}
	admin, staff := b.signIn("admin"), b.signIn("staff")
	// These take the long names into what they store.
	paths := []string{
		choose(staff, "Close", "1", "2").Submit(form("reason", long[:40])).Follow().Ends("Completed with errors").Path,
		staff.Get("/t/acme/folders/1/tickets").Press("Step", form("ids", "3")).Follow().Submit(nil).Location(),
	}
	for _, page := range b.pages(admin) {
		if !strings.HasPrefix(page.Path, "/admin/") || strings.HasSuffix(page.Path, "/runs") {
			paths = append(paths, page.Path)
		}
	}
	var tab *browsertest.Tab
	for i, path := range paths {
		// A tab's time is bounded, so a long walk takes several.
		if i%15 == 0 {
			tab = browsertest.Open(t, b.url).Go("/login").SignIn("admin@example.com", webtest.Password)
		}
		tab.Go(path)
		for _, width := range []int64{1280, 390} {
			equal(t, path, browsertest.Eval[[]string](tab.Do(chromedp.EmulateViewport(width, 800)), spills), nil)
		}
	}
}

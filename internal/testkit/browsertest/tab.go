package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

// Tab is a page with cookies of its own. Its test fails on any console error,
// which includes a breach of the content security policy.
type Tab struct {
	t    testing.TB
	ctx  context.Context
	base string
}

// The page's timers run 20 times as fast. timers.waits lists the delays that it
// asked for, and timers.set holds those that are still to fire.
const timers = `{
	const [set, clear] = [setTimeout, clearTimeout];
	window.timers = { waits: [], set: new Set() };
	window.setTimeout = (act, wait) => {
		const id = set(() => { timers.set.delete(id); act(); }, wait / 20);
		timers.waits.push(wait);
		timers.set.add(id);
		return id;
	};
	window.clearTimeout = (id) => { timers.set.delete(id); clear(id); };
}`

// Open returns a tab for the server at base.
func Open(t testing.TB, base string) *Tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser(t), chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1360, 860)); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(ctx, 2*await.Patience)
	var listening sync.WaitGroup
	t.Cleanup(func() { stop(); listening.Wait() })
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			// The browser also logs each 4xx and 5xx, which tests cause on purpose; but none of a static file.
			expected := message.Source == "network" && !strings.Contains(message.URL, "/static/")
			if err == nil && (message.IsException() || message.Type == "error" && !expected) {
				t.Errorf("the console says: %v", message)
			}
		}
	})
	tab := &Tab{t: t, ctx: ctx, base: base}
	tab.check(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: timers}))
	return tab
}

func (b *Tab) check(_ any, err error) *Tab {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
	return b
}

// Do performs any actions.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) *Tab {
	b.t.Helper()
	return b.check(nil, chromedp.Do(b.ctx, steps...))
}

// WithoutScripts switches the pages' scripts off. The test's own still run.
func (b *Tab) WithoutScripts() *Tab {
	b.t.Helper()
	return b.check(chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
}

// InZone sets the browser's time zone.
func (b *Tab) InZone(name string) *Tab {
	b.t.Helper()
	return b.check(chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name}))
}

// Go loads a path.
func (b *Tab) Go(path string) *Tab {
	b.t.Helper()
	return b.Do(chromedp.Navigate(b.base + path))
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](b *Tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.check(nil, err)
	return value
}

// Run runs JavaScript statements.
func (b *Tab) Run(statements string) *Tab {
	b.t.Helper()
	Eval[bool](b, "{"+statements+"}; true")
	return b
}

// Until waits for a JavaScript condition, in a page that has loaded.
func (b *Tab) Until(condition string) *Tab {
	b.t.Helper()
	await.Until(b.t, condition, func() bool {
		// An error is a page that is being replaced, or an element that is not there yet.
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+condition+`)`))
		return err == nil && holds
	})
	return b
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

// Element is the JavaScript for the first element that a selector finds.
func Element(selector string) string { return "document.querySelector(" + quote(selector) + ")" }

// Shows waits until an element's visible text holds a phrase.
func (b *Tab) Shows(selector, phrase string) *Tab {
	b.t.Helper()
	return b.Until(fmt.Sprintf("%s.checkVisibility() && %[1]s.innerText.includes(%s)", Element(selector), quote(phrase)))
}

// click uses the mouse, so that it misses an element which is hidden or covered.
func (b *Tab) click(element string) *Tab {
	b.t.Helper()
	b.Until(element)
	at := Eval[[2]float64](b, `(e => {
		e.scrollIntoView({ block: "center" });
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+element+`)`)
	return b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Click clicks what a selector finds.
func (b *Tab) Click(selector string) *Tab {
	b.t.Helper()
	return b.click(Element(selector))
}

// Follow clicks the link or button with that text, and waits for the page that it leads to.
func (b *Tab) Follow(label string) *Tab {
	b.t.Helper()
	element := `[...document.querySelectorAll("main a, main button")].find(e => e.checkVisibility() && e.innerText.trim() === ` + quote(label) + `)`
	return b.Until(element).Run("window.left = true").click(element).Until("!window.left")
}

// Type clicks a field and types into it.
func (b *Tab) Type(selector, text string) *Tab {
	b.t.Helper()
	return b.Click(selector).Do(chromedp.KeyEvent(text))
}

// SignIn fills in the sign-in page that the tab is on.
func (b *Tab) SignIn(email, password string) *Tab {
	b.t.Helper()
	return b.Run(Element("#email") + ".value = " + quote(email) + ";" + Element("#password") + ".value = " + quote(password)).Follow("Sign in")
}

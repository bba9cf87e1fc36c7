// Package browsertest uses the pages in a real Chromium, for tests.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

// BrowserSetting is the environment variable that names a browser which is not on PATH.
const BrowserSetting = "RUNDESK_TEST_BROWSER"

func find() string {
	for _, name := range []string{
		os.Getenv(BrowserSetting), "chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// unusedFeatures are parts of Chromium that no page can see. It ignores a name that it does not know.
var unusedFeatures = []string{
	// chromedp's own list, which this one replaces.
	"Translate", "BlinkGenPropertyTrees",
	// Each tab has a window of its own. These start more processes for every window, to draw its toolbar or to stand by.
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "WebUIReloadButton", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess",
	"AutofillServerCommunication", "OptimizationHints", "MediaRouter",
}

// shared is the one browser of a test binary.
var shared struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

// Stop closes the browser, if a test started it. Call it from TestMain.
func Stop() {
	if shared.stop != nil {
		shared.stop()
	}
}

// browser skips the test where there is no Chromium, but fails it in CI. Every test in a browser is a slow one.
func browser(t testing.TB) context.Context {
	t.Helper()
	slowtest.Skip(t)
	path := find()
	if path == "" {
		const reason = "no Chromium or Chrome was found: install one, or set " + BrowserSetting
		if os.Getenv("CI") != "" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	shared.once.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU)
		for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
			options = append(options, chromedp.Flag(flag, true))
		}
		options = append(options, chromedp.Flag("disable-features", strings.Join(unusedFeatures, ",")))
		if os.Geteuid() == 0 {
			options = append(options, chromedp.NoSandbox)
		}
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, stopBrowser := chromedp.NewContext(allocator)
		shared.ctx, shared.stop = ctx, func() { stopBrowser(); stopAllocator() }
		shared.err = chromedp.Do(ctx)
	})
	if shared.err != nil {
		t.Fatalf("start %s: %v", path, shared.err)
	}
	return shared.ctx
}

//go:build real

package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"aes/internal/testkit"
)

const patience = 30 * time.Second

// The widths of a desktop's window and of a phone.
const (
	desktop = 1280
	phone   = 390
)

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		testkit.Missing(t, "chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	check(t, chromedp.Do(ctx))
	return ctx
}

// tab is a tab of the browser, which one test drives.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab loads an address afresh in the browser's one tab, at a desktop's width. The test fails if the page's script throws.
func openTab(browser context.Context, t *testing.T, address string) tab {
	t.Helper()
	p := tab{t, browser}
	p.resize(desktop)
	p.run("try { sessionStorage.clear() } catch {}")
	p.do(chromedp.Navigate(address))
	p.run("window.thrown = []; onerror = e => thrown.push(e); onunhandledrejection = e => thrown.push(e.reason.stack)")
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, steps...))
}

func (p tab) resize(width int64) { p.do(chromedp.EmulateViewport(width, 800)) }

// run runs some statements in the page.
func (p tab) run(script string, args ...any) {
	p.t.Helper()
	_, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("{"+fmt.Sprintf(script, args...)+"}; true"))
	check(p.t, err)
}

// await waits until a condition holds, in which $ finds an element and $$ lists all that match.
func (p tab) await(condition string, args ...any) {
	p.t.Helper()
	condition = fmt.Sprintf(condition, args...)
	script := "(($, $$) => !!(" + condition + ") && !window.thrown?.length)(s => document.querySelector(s), s => [...document.querySelectorAll(s)])"
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](script))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			page, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("`${window.thrown}\n${document.body.innerText.slice(0, 1200)}`"))
			p.t.Fatalf("%s: %v\n%s", condition, err, page)
		}
	}
}

// sees waits for some words in an element. No text may have become an element meanwhile.
func (p tab) sees(selector, words string) {
	p.t.Helper()
	p.await("$$(%q).some(e => e.textContent.includes(%q)) && !$('img[src=x]')", selector, words)
}

func (p tab) lacks(selector string) {
	p.t.Helper()
	p.await("!$(%q)", selector)
}

// onScreen waits until the top of an element is in the window.
func (p tab) onScreen(selector string) {
	p.t.Helper()
	p.await("(r => r?.width > 0 && r.top >= 0 && r.top < innerHeight && r.left >= 0 && r.right <= innerWidth)($(%q)?.getBoundingClientRect())", selector)
}

// centre scrolls to an element that is ready for a click, and returns where it is.
func (p tab) centre(selector string) (x, y float64) {
	p.t.Helper()
	p.await("$(%q) && !$('[aria-disabled], .loading')", selector)
	const script = "(e => { e.scrollIntoView({block: 'center'}); const r = e.getClientRects()[0]; return [r.x + r.width / 2, r.y + r.height / 2] })(document.querySelector(%q))"
	at, err := chromedp.Run(p.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(script, selector)))
	check(p.t, err)
	return at[0], at[1]
}

func (p tab) click(selector string, options ...chromedp.MouseOption) {
	p.t.Helper()
	x, y := p.centre(selector)
	p.do(chromedp.MouseClickXY(x, y, options...))
}

func (p tab) doubleClick(selector string) {
	p.t.Helper()
	x, y := p.centre(selector)
	p.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
}

func (p tab) typeInto(selector, words string) {
	p.t.Helper()
	p.click(selector)
	p.do(chromedp.KeyEvent(words))
}

// visit goes to a place on the page, and waits until it is drawn.
func (p tab) visit(hash string) {
	p.t.Helper()
	p.run("window.moved = location.hash.slice(1) === %q; addEventListener('hashchange', () => moved = true, {once: true}); location.hash = %[1]q", hash)
	p.await("moved && $('main') && !$('.loading')")
}

// failRequests makes the page's requests fail while their path matches a pattern. "^$" lets all pass.
func (p tab) failRequests(pattern string) {
	p.t.Helper()
	p.run("window.realFetch ??= fetch; window.fetch = (path, init) => new RegExp(%q).test(path) ? Promise.reject(new TypeError('offline')) : realFetch(path, init)", pattern)
}

//go:build real

package web

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"aes/internal/run/status"
)

func browser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must(exec.LookPath("chromium"))(t)),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func TestPageInChromium(t *testing.T) {
	s, execute := serve(t)
	go func() { _ = s.Serve(t.Context()) }()
	ctx := browser(t)
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(ctx, steps...); err != nil {
			t.Fatal(err)
		}
	}
	await := func(condition string) {
		t.Helper()
		if _, err := chromedp.Run(ctx, chromedp.Poll[bool]("!!("+condition+")", chromedp.WithPollingTimeout(15*time.Second))); err != nil {
			page, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Fatalf("%s: %v\n%s", condition, err, page)
		}
	}
	sees := func(selector, words string) {
		t.Helper()
		await(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q)) && !document.querySelector('img')", selector, words))
	}
	press := func(selector string) {
		t.Helper()
		sees(selector, "")
		await(fmt.Sprintf("document.querySelector(%q).focus() ?? true", selector))
		do(chromedp.KeyEvent("\r"))
	}

	do(chromedp.Navigate("http://" + s.listener.Addr().String()))
	sees("#notice", "with its token")
	do(chromedp.Navigate(s.URL()))
	sees("main", "No runs yet")
	await("!location.href.includes('token')")

	execute(status.NeedsApproval)
	sees(".needs", "requirements.txt")
	do(chromedp.Reload())
	press("#approve")
	sees("header", "paused")

	press(".timeline .fold")
	sees("pre", hostile)
	execute(status.Done)
	sees("header", "done")
	await("document.activeElement.matches('.fold[aria-expanded=true]')")

	tour := func() {
		for _, tab := range [][3]string{
			{"Tasks", ".node title", hostile},
			{"Diff", ".diff .code", hostile},
			{"Diff", ".diff .finding", hostile},
			{"Evidence", ".grid", "Part"},
			{"Cost", ".bars", "implementer"},
			{"Evals", ".empty", "aes eval"},
		} {
			press("#tab-" + tab[0])
			sees(tab[1], tab[2])
		}
	}
	tour()

	file := filepath.Join(t.TempDir(), "run.html")
	if err := os.WriteFile(file, must(Report(t.Context(), s.project, "f"))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	do(chromedp.Navigate("file://" + file))
	press(".timeline .fold")
	sees("pre", hostile)
	tour()
}

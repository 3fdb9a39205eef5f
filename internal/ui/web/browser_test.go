//go:build real

package web_test

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"aes/internal/run/status"
)

const hostile = `</script><img src=x onerror=document.title='owned'>`

const requirements = `# Requirements

A guest can **cancel** a booking: 予約を取り消す。 ` + hostile + ` [More](javascript:alert(1))

### Requirement 1: Cancelling

#### Acceptance Criteria

1. When a guest cancels a booking, the app shall free the room.
2. If the booking is another guest's, the app shall refuse,
   and leave the booking as it is.
`

const design = "# Design\n\n| Part | Job |\n| --- | --- |\n| `Cancel` | Frees a room |\n\n```go\nfunc Cancel(id int) error\n```\n"

const oneTask = "# Tasks\n\n- [ ] 1. Free the room\n  - _Requirements: 1.1, 1.2_\n"

const twoTasks = "# Tasks\n\n- [ ] 1. Free the room\n  - _Requirements: 1.1_\n- [ ] 2. Refuse other guests\n  - _Requirements: 1.2_\n"

// site is a server with about twenty real runs, and a browser. Its tests run in order, and move the runs on.
type site struct {
	*checkout
	browser context.Context
	address string
}

func newSite(t *testing.T) site {
	t.Helper()
	parallel := []string{oneTask}
	for i, title := range []string{"Tell the guest by mail", "Show the free room in the week's calendar", "Give the deposit back", "Keep a record for the front desk"} {
		parallel = append(parallel, fmt.Sprintf("- [ ] %d. (P) %s\n  - _Depends: 1_\n  - _Requirements: 1.1_\n", i+2, title))
	}
	var room strings.Builder
	check(t, png.Encode(&room, image.NewGray(image.Rect(0, 0, 320, 200))))
	files := map[string]string{"package.json": "{}\n", "room.png": room.String()}
	exits := map[string]int{"cancel": 0, "question": 3, "manifest": 3, "password": 3, "stuck": 1, "blocked": 1, "costly": 3, "slow": -1}
	for name := range exits {
		files[".kiro/specs/"+name+"/requirements.md"] = requirements
		files[".kiro/specs/"+name+"/design.md"] = design
		files[".kiro/specs/"+name+"/tasks.md"] = oneTask
	}
	files[".kiro/specs/cancel/tasks.md"] = twoTasks
	files[".kiro/specs/stuck/tasks.md"] = strings.Join(parallel, "")
	delete(exits, "slow")
	s := site{checkout: newCheckout(t, "", files)}

	check(t, os.CopyFS(filepath.Join(s.dir, ".git"), os.DirFS("testdata/format-1"))) // what one aes eval left

	var runs sync.WaitGroup
	for name, code := range exits {
		runs.Go(func() { s.aes(t, code, "run", name) })
	}
	for i := range 12 {
		s.aes(t, 3, "run", fmt.Sprint("a-later-idea-", i))
		if i > 0 {
			s.aes(t, 0, "answer", fmt.Sprint("a-later-idea-", i), "Build it some day")
		}
	}
	s.browser = startBrowser(t)
	runs.Wait()
	if t.Failed() {
		t.FailNow()
	}
	s.address, _ = s.serve(t)
	return s
}

func (s site) open(t *testing.T, hash string) tab {
	t.Helper()
	return openTab(s.browser, t, s.address+"#"+hash)
}

func TestPageInChromium(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		name string
		test func(*testing.T)
	}{
		{"every view fits a desktop and a phone", s.everyViewFits},
		{"the runs that wait come first, with a count and a filter", s.waitingRunsComeFirst},
		{"a chosen run is on screen", s.chosenRunIsOnScreen},
		{"a link opens in a new tab", s.linkOpensInNewTab},
		{"a check shows its output", s.checkShowsOutput},
		{"the spec is rendered and leads to its evidence", s.specLeadsToEvidence},
		{"paths, the next step and the pull request are shown", s.pathsAreShown},
		{"folds, the graph and attempts are told truly", s.historyIsTrue},
		{"the report keeps pace", s.reportKeepsPace},
		{"half an answer is kept", s.halfAnAnswerIsKept},
		{"an answer never reaches another question", s.answerKeepsToItsQuestion},
		{"a double click answers once, and the run goes on", s.doubleClickAnswersOnce},
		{"a blocked run has a box", s.blockedRunHasABox},
		{"only raising a cap helps", s.capAsksToBeRaised},
		{"a file with a secret is withheld", s.secretIsWithheld},
		{"a manifest comes before its lock file", s.manifestComesFirst},
		{"the diff shows what is new since a decision", s.diffSinceDecision},
		{"an edit outside aes changes the state", s.editChangesState},
		{"a killed call is cut short, and a live run stops", s.killedCallIsCutShort},
		{"comments and advice reach the author", s.commentsReachAuthor},
		{"a gate shows its document, and a lost server is told", s.gateAndRestart},
	} {
		t.Run(c.name, c.test)
	}
}

// everyViewFits also writes a picture of each view to the folder that AESTEST_PICTURES names, for a person to look at.
func (s site) everyViewFits(t *testing.T) {
	p := s.open(t, "")
	for _, width := range []int64{desktop, phone} {
		p.resize(width)
		for i, hash := range []string{
			"", "run=manifest&tab=Diff", "run=question&tab=Timeline", "run=stuck&tab=Tasks", "run=blocked&tab=Timeline", "run=costly&tab=Cost", "tab=Evals",
			"run=cancel&tab=Spec", "run=cancel&tab=Spec&part=design", "run=cancel&tab=Spec&part=tasks", "run=cancel&tab=Diff", "run=cancel&tab=Pull+request", "run=cancel&tab=Evidence",
			"run=cancel&tab=Advice", "run=manifest&tab=Evidence",
		} {
			p.visit(hash)
			p.await("document.documentElement.scrollWidth <= innerWidth && $$('.card').every(card => card.scrollWidth <= card.clientWidth)")
			p.takePictures(fmt.Sprintf("%02d-%d", i, width))
		}
		p.await("$('.checklist') && $$('.checklist li > :last-child, .criterion dd').every(e => e.textContent.length < 40 || e.offsetWidth > 200)")
	}
}

func (p tab) takePictures(name string) {
	dir := os.Getenv("AESTEST_PICTURES")
	if dir == "" {
		return
	}
	for _, scheme := range []string{"light", "dark"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		check(p.t, err)
		picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		check(p.t, err)
		write(p.t, filepath.Join(dir, name+"-"+scheme+".png"), string(picture))
	}
}

func (s site) waitingRunsComeFirst(t *testing.T) {
	p := s.open(t, "")
	p.sees("h1", "7 runs need you")
	p.await("!location.href.includes('token') && document.title.startsWith('(7)')")
	p.await("$$('.run').length === 19 && $$('.run').slice(0, 7).every(run => run.querySelector('.warn, .bad'))")
	p.typeInto("#filter", "approval")
	p.await("$$('.run strong').map(e => e.textContent).sort().join() === 'manifest,password'")

	p = s.open(t, "run=question")
	p.sees("#word", "")
	p.do(chromedp.KeyEvent("\t\t\t\t\t"))
	p.await("document.activeElement.id === 'word'")
}

func (s site) chosenRunIsOnScreen(t *testing.T) {
	p := s.open(t, "run=stuck")
	p.click("#runs #run-cancel")
	p.onScreen("#page-cancel h1")
	p.onScreen("#runs [aria-current]")
	p.resize(phone)
	p.click("#all-runs")
	p.click("#home #run-cancel")
	p.onScreen("#page-cancel h1")
}

func (s site) linkOpensInNewTab(t *testing.T) {
	p := s.open(t, "")
	opened := func(info *target.Info) bool { return strings.Contains(info.URL, "#run=stuck") }
	p.click("#run-stuck", chromedp.ButtonModifiers(chromedp.ModifierCtrl))
	for p.ctx.Err() == nil {
		all, err := chromedp.Targets(p.ctx)
		check(t, err)
		i := slices.IndexFunc(all, opened)
		if i >= 0 {
			ctx, cancel := chromedp.NewContext(s.browser, chromedp.WithTargetID(all[i].TargetID))
			defer cancel()
			tab{t, ctx}.sees("#page-stuck h1", "stuck")
			return
		}
		p.await("performance.now() < %d", patience.Milliseconds())
	}
}

func (s site) checkShowsOutput(t *testing.T) {
	p := s.open(t, "run=cancel&tab=Evidence")
	p.click("#check-0")
	p.sees("pre", "12 bookings were checked")
}

func (s site) specLeadsToEvidence(t *testing.T) {
	p := s.open(t, "run=cancel&tab=Spec")
	p.sees(".prose strong", "cancel")
	p.sees(".prose p", hostile)
	p.lacks("a[href^=javascript]")
	p.await("$$('.prose li').map(li => li.querySelector('.chip').textContent).join() === 'Task 1,Task 2'")
	p.click(".prose li:last-child .chip:nth-child(2)")
	p.onScreen(".criterion.target")
	p.sees(".criterion.target", "part_2_test.go")
	p.click(".criterion.target [id^=check]")
	p.sees(".criterion.target pre", "12 bookings were checked")
	p.click(".criterion.target a[href*='test-']")
	p.sees(".line.target", "// call 2")
	p.run("history.back()")
	p.click(".criterion.target dd a")
	p.sees(".tasks .target", "Refuse other guests")
	p.visit("run=cancel&tab=Spec")
	p.click(".chip[title='A cancelled room is free']")
	p.click(".criterion.target [id^=scenario]")
	p.sees(".criterion.target pre", "\nroom 4 is free")
	p.await("$('.criterion.target .screenshot img')?.naturalWidth === 320")
	p.visit("run=cancel&tab=Spec&part=design")
	p.sees(".prose td code", "Cancel")
	p.sees(".prose pre .keyword", "func")
}

func (s site) pathsAreShown(t *testing.T) {
	p := s.open(t, "run=stuck")
	p.sees("#needs .literal", s.status(t, "stuck").Worktree)
	p.visit("run=stuck&tab=Evidence&at=check-0")
	p.sees("#view-Evidence pre", "line 12000 of a long failure")
	p.sees("#view-Evidence .literal", s.status(t, "stuck").Evidence.Checks[0].Log)
	p.visit("run=cancel")
	p.sees("#needs", s.status(t, "cancel").Next)
	p.sees(".prose", "Free the room")
}

func (s site) historyIsTrue(t *testing.T) {
	p := s.open(t, "run=cancel&tab=Timeline")
	p.click(".timeline .fold")
	p.sees(".timeline [aria-expanded=true]", "")
	p.visit("run=blocked&tab=Timeline")
	p.lacks("[aria-expanded=true]")
	p.sees(".timeline", "the policy has no objection")
	p.await("['attempt 1:', 'attempt 2:', 'attempt 3:'].every(words => $('#needs').textContent.includes(words))")
	p.visit("run=stuck&tab=Tasks")
	p.sees(".node.bad", "stuck")
	p.await("$$('.graph > li:last-child .node').filter(node => node.getBoundingClientRect().right <= $('.graph').getBoundingClientRect().right).length === 4")
}

func (s site) reportKeepsPace(t *testing.T) {
	file := filepath.Join(t.TempDir(), "run.html")
	s.aes(t, 0, "report", "cancel", "-o", file)
	p := openTab(s.browser, t, "file://"+file)
	for _, view := range [][3]string{
		{"tab=Pull+request", ".prose", "Free the room"},
		{"tab=Spec", ".prose", hostile},
		{"tab=Tasks", ".node", "Refuse other guests"},
		{"tab=Diff", ".code .string", hostile},
		{"tab=Diff", ".diff .finding", hostile},
		{"tab=Diff&part=attempt", ".segments [aria-current]", "latest attempt"},
		{"tab=Evidence&at=check-0", "pre", "12 bookings were checked"},
		{"tab=Advice", ".finding", hostile},
		{"tab=Cost", ".bars", "implementer"},
		{"tab=Evals", ".card", "Missed faults"},
		{"tab=Timeline", ".timeline", "committed"},
	} {
		p.visit(view[0])
		p.sees(view[1], view[2])
		p.lacks(".action, .comment-on, textarea")
	}
	p.click(".timeline .fold:has(strong)")
	p.sees("pre", "Free the room")
	p.visit("tab=Evidence")
	p.await("$('.screenshot img')?.naturalWidth === 320")
}

func (s site) halfAnAnswerIsKept(t *testing.T) {
	p := s.open(t, "run=question")
	p.typeInto("#word", "Half")
	s.aes(t, 3, "run", "a-new-idea")
	p.sees("#run-a-new-idea", "needs input")
	p.await("$('#page-question') && document.activeElement.value === 'Half'")
	p.click("#run-stuck")
	p.await("$('#page-stuck #word')?.value === ''")
	p.click("#run-question")
	p.await("$('#page-question #word')?.value === 'Half'")
	p.do(chromedp.Reload())
	p.await("$('#word')?.value === 'Half'")
}

func (s site) answerKeepsToItsQuestion(t *testing.T) {
	p := s.open(t, "run=question")
	p.typeInto("#word", "Yes, do")
	p.failRequests(`\?|view$`)
	p.sees("#lost", "no longer live")
	s.aes(t, 0, "answer", "question", "No")
	s.aes(t, 3, "run", "question")
	p.click("#answer")
	p.sees(".alert", "answered or replaced")
	p.failRequests("^$")
	p.sees(".questions", "question 2")
	p.sees(".stale", "Yes, do")
	p.await("$('#word').value === ''")
	p.takePictures("refused")
	if strings.Contains(s.aes(t, 0, "log", "question"), "Yes, do") {
		t.Error("the answer was recorded")
	}
}

func (s site) doubleClickAnswersOnce(t *testing.T) {
	p := s.open(t, "run=question")
	p.typeInto("#word", "Only once")
	p.doubleClick("#answer")
	p.sees("#notice", "recorded")
	p.sees("#head", "paused")
	p.lacks(".alert")
	p.click("#go-on")
	p.sees(".questions", "question 3")
	p.await("!$('#notice').textContent.includes('recorded')")
	if n := strings.Count(s.aes(t, 0, "log", "question"), "Only once"); n != 1 {
		t.Errorf("the answer was recorded %d times", n)
	}
}

func (s site) blockedRunHasABox(t *testing.T) {
	p := s.open(t, "run=blocked")
	p.sees("#head", "blocked")
	p.typeInto("#word", "Add it up")
	p.click("#answer")
	p.sees("#head", "paused")
}

func (s site) capAsksToBeRaised(t *testing.T) {
	s.aes(t, 0, "answer", "costly", "Go on")
	p := s.open(t, "run=costly")
	p.sees("#cap", "only raising that limit")
	p.await("!$('#word') && !/ready to/i.test($('#needs').textContent)")
}

func (s site) secretIsWithheld(t *testing.T) {
	p := s.open(t, "run=password")
	p.sees(".file", "may hold a secret")
	p.await("!/kept-from-the-page|too long/.test($('main').textContent)")
}

func (s site) manifestComesFirst(t *testing.T) {
	p := s.open(t, "run=manifest&tab=Timeline")
	p.click(".request a[href$='package.json']")
	p.onScreen(".file:first-of-type .fold.target")
	p.sees(".file:first-of-type .add", "left-pad")
	p.sees(".file:last-of-type .fold[aria-expanded=false]", "package-lock.json")
}

func (s site) diffSinceDecision(t *testing.T) {
	p := s.open(t, "run=manifest")
	p.typeInto("#word", "Too old")
	p.click("#reject")
	p.sees("#head", "paused")
	p.click("#go-on")
	p.sees("#head", "needs approval")
	for _, part := range []string{"decision", "attempt"} {
		p.click("#part-" + part)
		p.await("$('#part-%s[aria-current]') && $$('.file').length === 1 && $('.del')?.textContent.includes('left-pad')", part)
	}
}

func (s site) editChangesState(t *testing.T) {
	p := s.open(t, "run=a-later-idea-0")
	p.sees("#head", "needs input")
	write(t, filepath.Join(s.dir, ".kiro/specs/a-later-idea-0/requirements.md"), requirements)
	p.sees("#head", "paused")

	write(t, filepath.Join(s.status(t, "manifest").Worktree, "package.json"), `{"dependencies": {"left-pad": "9.0.0"}}`)
	p.do(chromedp.Reload())
	p.sees("#run-manifest", string(s.status(t, "manifest").State))
	p.visit("run=manifest")
	p.click("#go-on")
	p.sees("#head", "needs approval")
	p.visit("run=manifest&tab=Diff")
	p.sees(".add", "9.0.0") // what is approved is what is shown
	p.doubleClick("#approve")
	p.sees("#notice", "Approved")
	p.sees("#head", "paused")
	p.lacks(".alert")
}

func (s site) killedCallIsCutShort(t *testing.T) {
	run := s.command(t, "aes", "run", "slow")
	check(t, run.Start())
	p := s.open(t, "")
	p.click("#run-slow")
	p.sees(".took", "working")
	check(t, run.Process.Kill())
	_ = run.Wait()
	p.click("#go-on")
	p.await("$$('li:has(strong) .took').map(e => e.textContent).join() === 'cut short,working'")
	p.click("#pause")
	p.sees("body", "will stop after its next commit")
	p.sees("#head", "running")
	p.click("#stop")
	p.sees("#head", "interrupted")
	p.await("$('#go-on') && !$('.alert')")
}

func (s site) commentsReachAuthor(t *testing.T) {
	p := s.open(t, "run=cancel&tab=Diff")
	p.click(".file .comment-on[title$='line 4']")
	p.do(chromedp.KeyEvent("Return an error"))
	p.takePictures("line-comment")
	p.click(".note-box .primary")
	p.sees(".note", "On cancel.go:4, which reads `func Cancel(id int) string {`: Return an error")
	p.visit("run=cancel&tab=Spec")
	p.click(".prose li .comment-on")
	p.do(chromedp.KeyEvent("At once"))
	p.takePictures("comment")
	p.click(".note-box .primary")
	p.sees(".note", "requirements.md:9")

	p.click("#tab-Advice")
	p.sees("#tab-Advice .count", "2")
	p.sees(".advice", "Declined it. The caller knows it")
	p.click(".advice .finding:first-child [id^=wontfix]")
	p.sees("#tab-Advice .count", "1")
	p.click(".advice [id^=fix]")
	p.sees(".advice .badge", "sent to be fixed")
	p.sees("#head", "paused")
	p.click("#go-on")
	p.await("$('#head .badge').textContent === 'done' && !$('.note')")
	prompt := read(t, filepath.Join(s.notes, "cancel.implementer.prompt"))
	for _, words := range []string{"cancel.go:4", "Return an error", "At once", "Fix F-"} {
		if !strings.Contains(prompt, words) {
			t.Errorf("the author was not told %q", words)
		}
	}
}

func (s site) gateAndRestart(t *testing.T) {
	c := newCheckout(t, "gates: [requirements]\n", nil)
	address, stop := c.serve(t)
	at, err := url.Parse(address)
	check(t, err)
	p := openTab(s.browser, t, "http://"+at.Host)
	p.sees("#lost", "with its token")
	p = openTab(s.browser, t, address)
	p.sees("main", "No runs yet")
	c.aes(t, 3, "run", "export", "-m", "Export the week")
	p.click("#run-export")
	p.sees(".prose li", "export the week, in draft 1")
	p.sees("#approve", "Approve")

	p.failRequests("diff")
	p.click("#tab-Diff")
	p.sees("#view-Diff", "does not answer")
	p.failRequests("^$")
	p.await("!$('#view-Diff').textContent.includes('does not answer')")

	// Someone else's commit makes the config run a new command, which the page must not trust for the user.
	theirs := *c
	theirs.dir = t.TempDir()
	theirs.git(t, "clone", c.dir, ".")
	config := filepath.Join(theirs.dir, ".aes/config.yaml")
	write(t, config, strings.Replace(read(t, config), "sh check.sh", "sh ./check.sh", 1))
	theirs.git(t, "-c", "user.email=other@example.invalid", "commit", "-am", "Change the check")
	c.git(t, "pull", theirs.dir, "main")
	p.click("#approve")
	p.sees("#head", "paused")
	p.click("#go-on")
	p.sees("#start-failure", "--trust")
	if st := c.status(t, "export"); st.State != status.Paused {
		t.Errorf("the run is %s", st.State)
	}

	stop()
	p.sees("#lost", "does not answer")
	c.serve(t, "--port", at.Port())
	p.sees("#lost", "with its token")
	p.click("#all-runs")
	p.click("#home #run-export")
	p.await("$('#page-export') && $('#lost').textContent.includes('no longer live')")
	p.takePictures("lost")
}

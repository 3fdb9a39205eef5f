//go:build real && unix

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"aes/internal/fleet"
	"aes/internal/run/status"
	"aes/internal/testkit/giteaserver"
	"aes/internal/testkit/temporalserver"
)

func TestFleetOnGitea(t *testing.T) {
	t.Parallel()
	forge, server := giteaserver.Start(t), temporalserver.Start(t)
	t.Run("thirty-specs", func(t *testing.T) { thirtySpecsOutliveTheirWorkers(t, forge, server) })
	t.Run("follow", func(t *testing.T) { followingHoldsNoWorker(t, forge, server) })
	t.Run("backlog", func(t *testing.T) { theFleetTakesABacklog(t, forge, server) })
	t.Run("outage", func(t *testing.T) { anOutageEndsAndAMergeFollows(t, forge, server) })
}

func thirtySpecsOutliveTheirWorkers(t *testing.T, forge *giteaserver.Server, server *temporalserver.Server) {
	t.Parallel()
	specs := numbered(30)
	m := newTeam(t, server, forge.CreateRepo(t, "app"), specs...)
	// It is git that compares and swaps a ref. The case "follow" shows that the hooks accept these.
	forge.SkipHooks(t, "app", "refs/aes-fleet/")
	killed, asking, paused := specs[0], specs[1], specs[15]
	// Pushes take most of the time, so only these get a second task.
	long := []string{killed, asking, paused}
	for _, spec := range long {
		m.write(".kiro/specs/"+spec+"/tasks.md", firstTask+"- [ ] 2. Build part 2\n")
	}
	m.git("commit", "--all", "-m", "Plan more")
	m.git("push", "origin", "main")
	m.workerEnv = append(m.workerEnv, "AES_SANDBOX_MODE=off")
	workers := map[string]*worker{}
	for _, name := range []string{"a", "b", "c"} {
		workers[name] = m.worker(name, "--runs", "3", "--heartbeat", "8s")
	}
	m.set(paused+".hold", "2")
	m.set(killed+".hold", "2")
	m.set(asking+".ci", "")

	m.submit(specs[:15]...)
	victim := workers[m.held(killed)]
	victim.end(syscall.SIGKILL)
	victim.start()

	m.submit(specs[15:]...)
	sleeper := workers[m.held(paused)]
	must(t, sleeper.cmd.Process.Signal(syscall.SIGSTOP))

	// These land wherever the runs happen to be: in a fetch, a commit or a push.
	for _, w := range workers {
		if w != sleeper {
			w.end(syscall.SIGKILL)
			w.start()
		}
	}
	m.reaches(asking, status.NeedsApproval)
	m.says(0, "approve", asking)

	if st := m.reaches(paused, status.Done); st.Worker == sleeper.name {
		t.Fatalf("%s finished %s while it was stopped", sleeper.name, paused)
	}
	movedOn := m.stateRef(paused)
	m.unset(paused + ".hold")
	must(t, sleeper.cmd.Process.Signal(syscall.SIGCONT))
	shutOut := regexp.MustCompile(`refs/aes-fleet/` + paused + `: someone else has moved the ref`)
	m.until("the woken worker is shut out", func() bool { return shutOut.MatchString(sleeper.said()) })
	if now := m.stateRef(paused); now != movedOn {
		t.Errorf("the woken worker moved the state from %s to %s", movedOn, now)
	}

	for _, spec := range specs {
		m.reaches(spec, status.Done)
	}
	pulls := map[string][]string{}
	for _, pull := range forge.Pulls(t, "app") {
		pulls[pull.Head] = append(pulls[pull.Head], pull.URL)
	}
	var list struct{ Runs []fleet.Status }
	must(t, json.Unmarshal([]byte(m.says(0, "status", "--json")), &list))
	if len(list.Runs) != len(specs) || len(pulls) != len(specs) {
		t.Fatalf("there are %d runs, and pull requests for %d branches", len(list.Runs), len(pulls))
	}
	m.git("fetch", "origin")
	for _, st := range list.Runs {
		if urls := pulls[st.Branch]; len(urls) != 1 || urls[0] != st.PullRequest {
			t.Errorf("%s has the pull requests %q, and reports %q", st.Spec, urls, st.PullRequest)
		}
		want := "1"
		if slices.Contains(long, st.Spec) {
			want = "2\n1"
		}
		if tasks := m.git("log", "--format=%(trailers:key=Aes-Task,valueonly,separator=+)", "main..origin/"+st.Branch); tasks != want {
			t.Errorf("the commits of %s hold the tasks %q, want one each", st.Spec, tasks)
		}
	}
	m.git("cat-file", "-e", "origin/aes/"+asking+":.github/workflows/ci.yml")
}

// BenchmarkWorkers compares one worker with four, each with one run at a time,
// on specs of one task whose two agent calls take a fixed time.
func BenchmarkWorkers(b *testing.B) {
	const specs, delay, wanted = 8, 5, 3.2
	server := temporalserver.Start(b)
	took := map[int]time.Duration{}
	for b.Loop() {
		for _, n := range []int{1, 4} {
			m := newTeam(b, server, "", numbered(specs)...)
			m.client.Queue, m.workerEnv = m.url, []string{fmt.Sprint("DELAY=", delay)}
			var workers []*worker
			for i := range n {
				w := m.worker(fmt.Sprint("w", i), "--runs", "1")
				m.until("the worker is ready", func() bool { return strings.Contains(w.said(), "msg=ready") })
				workers = append(workers, w)
			}
			start := time.Now()
			m.submit(numbered(specs)...)
			for _, spec := range numbered(specs) {
				m.reaches(spec, status.Done)
			}
			took[n] += time.Since(start)
			for _, w := range workers {
				w.end(syscall.SIGTERM)
			}
			if n == 1 {
				m.git("fetch", "origin", "refs/aes-fleet/spec-00")
				events, history := m.history("spec-00")
				b.ReportMetric(float64(len(m.git("cat-file", "blob", "FETCH_HEAD:data"))), "state-bytes/run")
				b.ReportMetric(float64(events), "events/run")
				b.ReportMetric(float64(len(history)), "history-bytes/run")
				b.ReportMetric(float64(workers[0].cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss), "worker-maxrss")
			}
		}
	}
	speedup := float64(took[1]) / float64(took[4])
	b.ReportMetric(speedup, "speedup")
	b.ReportMetric(took[1].Seconds()/float64(b.N*specs)-2*delay, "overhead-s/run")
	if speedup < wanted {
		b.Errorf("four workers are %.2f times as fast as one, want %.1f", speedup, wanted)
	}
}

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"aes/internal/run/journal"
	"aes/internal/text"
)

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func startUp(l *lab, size sizes) ([]row, error) {
	if err := l.create(project{tasks: 1}); err != nil {
		return nil, err
	}
	var times [2][]time.Duration
	for range size.starts {
		for i, program := range []string{l.binary, "git"} {
			_, took, err := l.run(program, "--version")
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	ours := ms(median(times[0]))
	git := ms(median(times[1]))
	return []row{{"`aes --version`", fmt.Sprintf("%.1f ms, %.1f times `git --version`", ours, ours/git)}}, nil
}

// bareLoop is the least that any loop does for $1 tasks: the author, the check, the reviewer and a commit.
const bareLoop = `git worktree add -q -b loop ../loop; cd ../loop; export AES_PHASE=loop
for n in $(seq "$1"); do
	AES_ROLE=implementer AES_TASKS=$n sh ../agent/agent.sh
	sh -c true
	AES_ROLE=reviewer sh ../agent/agent.sh
	git add -A
	git commit -qm "$n"
done`

func againstLoop(l *lab, tasks, files int) ([]row, error) {
	c, err := l.build(project{tasks: tasks, files: files})
	if err != nil {
		return nil, err
	}
	if err := l.settle(); err != nil {
		return nil, err
	}
	_, loop, err := l.shell(bareLoop, strconv.Itoa(tasks))
	if err != nil {
		return nil, err
	}
	where := "in a small repository"
	if files > 0 {
		where = "among " + text.Count(files, "file")
	}
	return []row{{
		fmt.Sprintf("A run of %s %s", text.Count(tasks, "task"), where),
		fmt.Sprintf("%.0f ms a task, %.1f times a bare loop, %s", ms(c.time)/float64(tasks), ms(c.time)/ms(loop), c.memory()),
	}}, nil
}

func growth(l *lab, size sizes) ([]row, error) {
	var rows []row
	var each, prompt [2]float64
	for i, tasks := range []int{size.fewTasks, size.manyTasks} {
		l := l.within(strconv.Itoa(tasks))
		c, err := l.build(project{tasks: tasks})
		if err != nil {
			return nil, err
		}
		calls, err := l.calls("spec-impl", "validate-impl")
		if err != nil {
			return nil, err
		}
		each[i] = ms(c.time) / float64(tasks)
		prompt[i] = float64(meanBytes(calls))
		rows = append(rows, row{"A run of " + text.Count(tasks, "task"), fmt.Sprintf("%.0f ms a task, %.0f bytes a prompt", each[i], prompt[i])})
	}
	rows[1].result += fmt.Sprintf(": %.2f and %.2f times the above", each[1]/each[0], prompt[1]/prompt[0])
	return rows, nil
}

func phases(l *lab, size sizes) ([]row, error) {
	if _, err := l.build(project{tasks: size.fewTasks, unplanned: true}); err != nil {
		return nil, err
	}
	calls, err := l.calls()
	if err != nil {
		return nil, err
	}
	var order []string
	byPhase := map[string][]call{}
	for _, c := range calls {
		if byPhase[c.phase] == nil {
			order = append(order, c.phase)
		}
		byPhase[c.phase] = append(byPhase[c.phase], c)
	}
	var rows []row
	for _, phase := range order {
		rows = append(rows, row{"`" + phase + "`", callsAndSize(byPhase[phase])})
	}
	return append(rows, row{"All, from an idea to " + text.Count(size.fewTasks, "finished task"), callsAndSize(calls)}), nil
}

func callsAndSize(calls []call) string {
	return fmt.Sprintf("%s, %d bytes a prompt", text.Count(len(calls), "call"), meanBytes(calls))
}

func longJournal(l *lab, size sizes) ([]row, error) {
	if _, err := l.build(project{tasks: 1}); err != nil {
		return nil, err
	}
	names, _ := filepath.Glob(l.path("repo", ".git", "aes", "runs", specName, "journal.jsonl"))
	if len(names) != 1 {
		return nil, errors.New("the run left no journal")
	}
	length, err := lengthen(names[0], size.events)
	if err != nil {
		return nil, err
	}
	var times []time.Duration
	var most cost
	for range 3 {
		out, c, err := l.aes("status", specName, "--json")
		if err != nil {
			return nil, err
		}
		var status struct{ State string }
		if err := json.Unmarshal([]byte(out), &status); err != nil || status.State != "done" {
			return nil, fmt.Errorf("the run is not reported as done: %.300s", out)
		}
		times = append(times, c.time)
		most.peakKiB = max(most.peakKiB, c.peakKiB)
	}
	return []row{{
		fmt.Sprintf("`aes status` on %s (%.0f MiB)", text.Count(size.events, "event"), float64(length)/(1<<20)),
		fmt.Sprintf("%.0f ms, %s", ms(median(times)), most.memory()),
	}}, nil
}

// lengthen brings the journal of a one-task run to a number of events, and
// returns its size. That task's records are repeated before it, as other tasks'.
func lengthen(name string, events int) (int, error) {
	records, err := journal.Read(filepath.Dir(name))
	if err != nil {
		return 0, err
	}
	first := slices.IndexFunc(records, func(r journal.Record) bool { return r.Type == journal.AttemptStart })
	last := slices.IndexFunc(records, func(r journal.Record) bool { return r.Type == journal.Commit && len(r.Tasks) > 0 })
	if first < 0 || last < first {
		return 0, errors.New("the journal records no task")
	}
	task := records[first : last+1]
	var earlier []journal.Record
	for n := range events - len(records) {
		r := task[n%len(task)]
		id := strconv.Itoa(n/len(task) + 2)
		r.Unit = "task " + id
		if r.Digest != "" {
			r.Digest += id
		}
		earlier = append(earlier, r)
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	for _, r := range slices.Insert(records, first, earlier...) {
		if err := encoder.Encode(r); err != nil {
			return 0, err
		}
	}
	return b.Len(), os.WriteFile(name, b.Bytes(), 0o600)
}

func largeReview(l *lab, size sizes) ([]row, error) {
	const perFile = 200 // lines
	if err := l.create(project{unplanned: true}); err != nil {
		return nil, err
	}
	files := map[string]string{}
	for n := 0; n < size.lines; n += 2 {
		files[fmt.Sprintf("repo/lib/m%d.py", n/perFile)] += fmt.Sprintf("def step_%d(value):\n    return step_%d(value) + %d\n", n, n/4*2, n)
	}
	if err := errors.Join(l.write(files), l.settle()); err != nil {
		return nil, err
	}
	out, c, err := l.aes("review", "--json")
	if err != nil {
		return nil, err
	}
	var report struct{ Lines int }
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.Lines != size.lines {
		return nil, fmt.Errorf("the review did not read %d lines: %.300s", size.lines, strings.TrimSpace(out))
	}
	calls, err := l.calls()
	if err != nil {
		return nil, err
	}
	return []row{{
		fmt.Sprintf("`aes review` of %s in %s", text.Count(size.lines, "new line"), text.Count(len(files), "file")),
		fmt.Sprintf("%.1f s, %s, %s", c.time.Seconds(), c.memory(), callsAndSize(calls)),
	}}, nil
}

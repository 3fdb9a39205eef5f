package gitea

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"aes/internal/forge/adapter"
)

// cancelledJob is all that tells a cancelled job of Actions from a failed one.
const cancelledJob = "Has been cancelled"

// Checks implements [adapter.API].
func (g *API) Checks(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]adapter.Check, error) {
	client, err := g.client(ctx)
	if err != nil {
		return nil, err
	}
	// Oldest first by index: the default order is by the second, so its pages can overlap.
	statuses, err := listAll(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		var found []*sdk.Status
		err := g.get(ctx, r, "commits/"+pull.HeadSHA+"/statuses?sort=highestindex&"+pageQuery(page), &found)
		return found, nil, err
	}, func(s *sdk.Status) int64 { return s.ID })
	if err != nil {
		return nil, err
	}
	slices.SortFunc(statuses, func(a, b *sdk.Status) int { return cmp.Compare(b.ID, a.ID) })
	var checks []adapter.Check
	seen := map[string]bool{}
	for _, s := range statuses {
		if !seen[s.Context] {
			seen[s.Context] = true
			checks = append(checks, adapter.Check{Name: s.Context, State: adapter.CheckStateOf(string(s.State)), Summary: s.Description, URL: g.absolute(s.TargetURL), Cancelled: s.Description == cancelledJob})
		}
	}
	if err := findJobs(client, r, pull.HeadSHA, checks); !adapter.Withheld(err) {
		return checks, err
	}
	return checks, nil
}

// absolute completes the address of an Actions job, which Gitea gives from its root.
func (g *API) absolute(address string) string {
	site, siteErr := url.Parse(g.site)
	ref, err := url.Parse(address)
	if err == nil && siteErr == nil && strings.HasPrefix(address, "/") {
		return site.ResolveReference(ref).String()
	}
	return address
}

// findJobs sets the Job of each failed check of Actions. Its status names only
// the job's page, whose numbers are not ids.
func findJobs(client *sdk.Client, r adapter.Repository, commit string, checks []adapter.Check) error {
	const runs = "/actions/runs/"
	if !slices.ContainsFunc(checks, func(c adapter.Check) bool { return c.State == adapter.CheckFailed && strings.Contains(c.URL, runs) }) {
		return nil
	}
	started, err := listAll(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		found, resp, err := client.ListRepoActionRuns(r.Owner, r.Name, sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: commit})
		if err != nil {
			return nil, resp, err
		}
		return found.WorkflowRuns, resp, nil
	}, func(run *sdk.ActionWorkflowRun) int64 { return run.ID })
	if err != nil {
		return err
	}
	for _, run := range started {
		jobs, err := listAll(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
			found, resp, err := client.ListRepoActionRunJobs(r.Owner, r.Name, run.ID, sdk.ListRepoActionJobsOptions{ListOptions: page})
			if err != nil {
				return nil, resp, err
			}
			return found.Jobs, resp, nil
		}, func(job *sdk.ActionWorkflowJob) int64 { return job.ID })
		if err != nil {
			return err
		}
		for _, job := range jobs {
			_, page, _ := strings.Cut(job.HTMLURL, runs)
			for i, c := range checks {
				if strings.HasSuffix(c.URL, "/"+r.String()+runs+page) {
					checks[i].Job = job.ID
				}
			}
		}
	}
	return nil
}

// RequiredChecks implements [adapter.API].
func (g *API) RequiredChecks(ctx context.Context, r adapter.Repository, pull adapter.Change) ([]string, error) {
	base, err := g.branch(ctx, r, pull.Base)
	if !base.EnableStatusCheck {
		return nil, err
	}
	return base.StatusCheckContexts, nil
}

// branch also tells of its protection, whose own route is for administrators.
func (g *API) branch(ctx context.Context, r adapter.Repository, name string) (sdk.Branch, error) {
	var found sdk.Branch
	if err := g.get(ctx, r, "branches/"+url.PathEscape(name), &found); err != nil && !adapter.Withheld(err) {
		return sdk.Branch{}, err
	}
	return found, nil
}

// JobLog implements [adapter.API].
func (g *API) JobLog(ctx context.Context, r adapter.Repository, check adapter.Check, w io.Writer) error {
	return g.send(ctx, http.MethodGet, r, fmt.Sprintf("actions/jobs/%d/logs", check.Job), nil, w)
}

func pageQuery(page sdk.ListOptions) string {
	return fmt.Sprintf("page=%d&limit=%d", page.Page, page.PageSize)
}

func (g *API) get(ctx context.Context, r adapter.Repository, path string, into any) error {
	var body bytes.Buffer
	if err := g.send(ctx, http.MethodGet, r, path, nil, &body); err != nil {
		return err
	}
	return json.Unmarshal(body.Bytes(), into)
}

// send calls one of a repository's routes where the SDK falls short: it holds a
// whole log in memory, drops the reason why a merge is refused, and cannot sort statuses.
func (g *API) send(ctx context.Context, method string, r adapter.Repository, path string, body io.Reader, w io.Writer) error {
	address := fmt.Sprintf("%s%s/repos/%s/%s/%s", g.site, APIPath, url.PathEscape(r.Owner), url.PathEscape(r.Name), path)
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return err
	}
	req.Header = http.Header{"Authorization": {"token " + g.token}, "Content-Type": {"application/json"}, "User-Agent": {"aes"}}
	resp, err := g.http.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		var refusal struct{ Message string }
		_ = json.NewDecoder(io.LimitReader(resp.Body, adapter.MaxBody)).Decode(&refusal) // the status stands without it
		return &adapter.StatusError{Status: resp.StatusCode, Message: cmp.Or(refusal.Message, http.StatusText(resp.StatusCode))}
	}
	_, err = io.Copy(w, resp.Body)
	return err
}

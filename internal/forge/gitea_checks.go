package forge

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

	"code.gitea.io/sdk/gitea"
)

func (g *giteaAPI) checks(ctx context.Context, r repository, pull Change) ([]Check, error) {
	sdk, err := g.sdk(ctx)
	if err != nil {
		return nil, err
	}
	// Oldest first by index: the default order is by the second, so its pages can overlap.
	statuses, err := giteaList(func(page gitea.ListOptions) ([]*gitea.Status, *gitea.Response, error) {
		var found []*gitea.Status
		err := g.get(ctx, r, "commits/"+pull.HeadSHA+"/statuses?sort=highestindex&"+pageQuery(page), &found)
		return found, nil, err
	}, func(s *gitea.Status) int64 { return s.ID })
	if err != nil {
		return nil, err
	}
	slices.SortFunc(statuses, func(a, b *gitea.Status) int { return cmp.Compare(b.ID, a.ID) })
	var checks []Check
	seen := map[string]bool{}
	for _, s := range statuses {
		if !seen[s.Context] {
			seen[s.Context] = true
			checks = append(checks, Check{Name: s.Context, State: stateOf(string(s.State)), Summary: s.Description, URL: g.absolute(s.TargetURL)})
		}
	}
	if err := findJobs(sdk, r, pull.HeadSHA, checks); !withheld(err) {
		return checks, err
	}
	return checks, nil
}

// absolute completes the address of an Actions job, which Gitea gives from its root.
func (g *giteaAPI) absolute(address string) string {
	site, siteErr := url.Parse(g.site)
	if ref, err := url.Parse(address); err == nil && siteErr == nil && strings.HasPrefix(address, "/") {
		return site.ResolveReference(ref).String()
	}
	return address
}

// findJobs sets the Job of each failed check of Actions. Its status names only
// the job's page, whose numbers are not ids.
func findJobs(sdk *gitea.Client, r repository, commit string, checks []Check) error {
	const runs = "/actions/runs/"
	if !slices.ContainsFunc(checks, func(c Check) bool { return c.State == CheckFailed && strings.Contains(c.URL, runs) }) {
		return nil
	}
	started, err := giteaList(func(page gitea.ListOptions) ([]*gitea.ActionWorkflowRun, *gitea.Response, error) {
		found, resp, err := sdk.ListRepoActionRuns(r.owner, r.name, gitea.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: commit})
		if err != nil {
			return nil, resp, err
		}
		return found.WorkflowRuns, resp, nil
	}, func(run *gitea.ActionWorkflowRun) int64 { return run.ID })
	if err != nil {
		return err
	}
	for _, run := range started {
		jobs, err := giteaList(func(page gitea.ListOptions) ([]*gitea.ActionWorkflowJob, *gitea.Response, error) {
			found, resp, err := sdk.ListRepoActionRunJobs(r.owner, r.name, run.ID, gitea.ListRepoActionJobsOptions{ListOptions: page})
			if err != nil {
				return nil, resp, err
			}
			return found.Jobs, resp, nil
		}, func(job *gitea.ActionWorkflowJob) int64 { return job.ID })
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

func (g *giteaAPI) required(ctx context.Context, r repository, pull Change) ([]string, error) {
	base, err := g.branch(ctx, r, pull.Base)
	if !base.EnableStatusCheck {
		return nil, err
	}
	return base.StatusCheckContexts, nil
}

// branch also tells of its protection, whose own route is for administrators.
func (g *giteaAPI) branch(ctx context.Context, r repository, name string) (gitea.Branch, error) {
	var found gitea.Branch
	if err := g.get(ctx, r, "branches/"+url.PathEscape(name), &found); err != nil && !withheld(err) {
		return gitea.Branch{}, err
	}
	return found, nil
}

func (g *giteaAPI) jobLog(ctx context.Context, r repository, job int64, w io.Writer) error {
	return g.send(ctx, http.MethodGet, r, fmt.Sprintf("actions/jobs/%d/logs", job), nil, w)
}

func pageQuery(page gitea.ListOptions) string {
	return fmt.Sprintf("page=%d&limit=%d", page.Page, page.PageSize)
}

func (g *giteaAPI) get(ctx context.Context, r repository, path string, into any) error {
	var body bytes.Buffer
	if err := g.send(ctx, http.MethodGet, r, path, nil, &body); err != nil {
		return err
	}
	return json.Unmarshal(body.Bytes(), into)
}

// send calls one of a repository's routes where the SDK falls short: it holds a
// whole log in memory, drops the reason why a merge is refused, and cannot sort statuses.
func (g *giteaAPI) send(ctx context.Context, method string, r repository, path string, body io.Reader, w io.Writer) error {
	address := fmt.Sprintf("%s%s/repos/%s/%s/%s", g.site, giteaAPIPath, url.PathEscape(r.owner), url.PathEscape(r.name), path)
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
		_ = json.NewDecoder(io.LimitReader(resp.Body, maxBody)).Decode(&refusal) // the status stands without it
		return &statusError{status: resp.StatusCode, message: cmp.Or(refusal.Message, http.StatusText(resp.StatusCode))}
	}
	_, err = io.Copy(w, resp.Body)
	return err
}

package githubserver

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const descriptionFile = "npm/node_modules/@octokit/openapi/generated/api.github.com.json"

// The described paths that the stand-in serves.
const (
	metaPath  = "/meta"
	repoPath  = "/repos/{owner}/{repo}"
	pullsPath = repoPath + "/pulls"
	pullPath  = pullsPath + "/{pull_number}"

	userPath     = "/user"
	reviewsPath  = pullPath + "/reviews"
	inlinePath   = pullPath + "/comments"
	issuesPath   = repoPath + "/issues"
	issuePath    = issuesPath + "/{issue_number}"
	commentsPath = issuePath + "/comments"
	commentPath  = issuesPath + "/comments/{comment_id}"

	eventsPath        = issuePath + "/events"
	blockersPath      = issuePath + "/dependencies/blocked_by"
	inlineCommentPath = pullsPath + "/comments/{comment_id}"
	jobsPath          = workflowsPath + "/{run_id}/jobs"
	repliesPath       = inlinePath + "/{comment_id}/replies"
	reviewersPath     = pullPath + "/requested_reviewers"
	mergePath         = pullPath + "/merge"
	labelsPath        = repoPath + "/labels"
	labelPath         = issuePath + "/labels"
	checkRunsPath     = repoPath + "/commits/{ref}/check-runs"
	statusPath        = repoPath + "/commits/{ref}/status"
	workflowsPath     = repoPath + "/actions/runs"
	logPath           = repoPath + "/actions/jobs/{job_id}/logs"
	branchPath        = repoPath + "/branches/{branch}"
	rulesPath         = repoPath + "/rules/branches/{branch}"
	permissionPath    = repoPath + "/collaborators/{username}/permission"
)

var loaded struct {
	once sync.Once
	doc  *openapi3.T
	err  error
}

// description reads GitHub's OpenAPI description once for each test binary.
func description(file string) (*openapi3.T, error) {
	loaded.once.Do(func() {
		var data []byte
		if data, loaded.err = trimmed(file, metaPath, repoPath, pullsPath, pullPath,
			userPath, reviewsPath, inlinePath, issuesPath, issuePath, commentsPath, commentPath,
			repliesPath, reviewersPath, mergePath, labelsPath, labelPath, checkRunsPath, statusPath,
			workflowsPath, logPath, branchPath, rulesPath, permissionPath, eventsPath, blockersPath, inlineCommentPath, jobsPath); loaded.err == nil {
			loaded.doc, loaded.err = openapi3.NewLoader().LoadFromData(data)
		}
	})
	return loaded.doc, loaded.err
}

// trimmed keeps the given paths and the components that they lead to. The whole
// description is slow to load.
func trimmed(file string, paths ...string) ([]byte, error) {
	type document struct {
		OpenAPI    string                                `json:"openapi"`
		Info       json.RawMessage                       `json:"info"`
		Paths      map[string]json.RawMessage            `json:"paths"`
		Components map[string]map[string]json.RawMessage `json:"components"`
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var whole document
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	part := document{whole.OpenAPI, whole.Info, map[string]json.RawMessage{}, map[string]map[string]json.RawMessage{}}
	var follow func(json.RawMessage)
	follow = func(node json.RawMessage) {
		for _, rest := range strings.Split(string(node), `"#/components/`)[1:] {
			ref, _, _ := strings.Cut(rest, `"`)
			kind, name, _ := strings.Cut(ref, "/")
			if part.Components[kind] == nil {
				part.Components[kind] = map[string]json.RawMessage{}
			}
			if _, seen := part.Components[kind][name]; !seen {
				part.Components[kind][name] = whole.Components[kind][name]
				follow(whole.Components[kind][name])
			}
		}
	}
	for _, path := range paths {
		part.Paths[path] = whole.Paths[path]
		follow(whole.Paths[path])
	}
	return json.Marshal(part)
}

// validate checks r against the operation described for path, and returns its
// body. GitHub ignores a name that it does not know, and so does the
// description; here a misspelt parameter or field is an error.
func validate(doc *openapi3.T, path string, r *http.Request) ([]byte, error) {
	if doc == nil {
		return io.ReadAll(r.Body)
	}
	item := doc.Paths.Value(path)
	operation := item.GetOperation(r.Method)
	if operation == nil {
		return nil, fmt.Errorf("GitHub has no %s %s", r.Method, path)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	params := map[string]string{}
	for _, p := range operation.Parameters {
		if p.Value.In == openapi3.ParameterInPath {
			params[p.Value.Name] = r.PathValue(p.Value.Name)
		}
	}
	err = openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request:    r,
		PathParams: params,
		Route:      &routers.Route{Spec: doc, Path: path, PathItem: item, Method: r.Method, Operation: operation},
		Options:    &openapi3filter.Options{SkipSettingDefaults: true},
	})
	if err != nil {
		return nil, err
	}
	for name := range r.URL.Query() {
		if operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return nil, fmt.Errorf("unknown parameter %q", name)
		}
	}
	if len(body) == 0 {
		return nil, nil
	}
	if operation.RequestBody == nil {
		return nil, fmt.Errorf("%s %s takes no body", r.Method, path)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, err
	}
	schema := operation.RequestBody.Value.Content.Get("application/json").Schema
	forms := append(openapi3.SchemaRefs{schema}, schema.Value.OneOf...)
	for name := range fields {
		if !slices.ContainsFunc(forms, func(form *openapi3.SchemaRef) bool { return form.Value.Properties[name] != nil }) {
			return nil, fmt.Errorf("unknown field %q", name)
		}
	}
	return body, nil
}

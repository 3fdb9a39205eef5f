package sarif

import (
	"math"
	"net/url"
	"path"
	"strings"
)

// maxBases ends a chain of bases that leads back to itself.
const maxBases = 8

// locate gives found the first place in a file that res names.
func (r *run) locate(res result, found *Result) {
	for _, location := range res.Locations {
		physical := location.PhysicalLocation
		if found.Path, found.Relative = r.resolve(physical.ArtifactLocation); found.Path != "" {
			region := physical.Region
			found.Line, found.Column, found.Snippet = min(max(region.StartLine, 0), math.MaxInt32>>1), region.StartColumn, region.Snippet.Text
			found.EndLine = min(max(found.Line, region.EndLine), math.MaxInt32>>1)
			return
		}
	}
	found.Path, found.Relative = r.resolve(res.AnalysisTarget)
}

func (r *run) resolve(l artifactLocation) (full, relative string) {
	// An index beside an address may be a scanner's unset 0.
	if artifact := at(r.Artifacts, l.Index); l.URI == "" && artifact != nil {
		l = artifact.Location
	}
	if l.URI == "" {
		return "", ""
	}
	if full = filePath(l.URI); Absolute(full) {
		for _, in := range r.Invocations {
			if rest, ok := strings.CutPrefix(full, filePath(in.WorkingDirectory.URI)+"/"); ok {
				return full, rest
			}
		}
		return full, ""
	}
	relative = full
	for range maxBases {
		if l = r.OriginalURIBaseIDs[l.URIBaseID]; l.URI != "" && !Absolute(full) {
			full = path.Join(filePath(l.URI), full)
		}
	}
	return full, relative
}

// filePath turns an address, or a path that stands in for one, into a clean path.
func filePath(uri string) string {
	name := uri
	if unescaped, err := url.PathUnescape(uri); err == nil {
		name = unescaped
	}
	name = strings.ReplaceAll(name, `\`, "/")
	if scheme, rest, _ := strings.Cut(name, ":"); strings.EqualFold(scheme, "file") {
		// Some scanners put a relative path where the host belongs.
		if name = strings.TrimPrefix(rest, "//"); strings.HasPrefix(name, "localhost/") {
			name = name[len("localhost"):]
		}
	}
	if rest, ok := strings.CutPrefix(name, "/"); ok && hasDrive(rest) {
		name = rest
	}
	return path.Clean(name)
}

func hasDrive(name string) bool { return len(name) >= 3 && name[1:3] == ":/" }

// Absolute reports whether a result's path is absolute on any system.
func Absolute(name string) bool { return path.IsAbs(name) || hasDrive(name) }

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
		found.Path, found.Relative = r.resolve(physical.ArtifactLocation)
		if found.Path != "" {
			region := physical.Region
			found.Line = min(max(region.StartLine, 0), math.MaxInt32>>1)
			found.Column = region.StartColumn
			found.Snippet = region.Snippet.Text
			found.EndLine = min(max(found.Line, region.EndLine), math.MaxInt32>>1)
			return
		}
	}
	found.Path, found.Relative = r.resolve(res.AnalysisTarget)
}

func (r *run) resolve(l artifactLocation) (full, relative string) {
	// An index beside an address may be a scanner's unset 0.
	artifact := at(r.Artifacts, l.Index)
	if l.URI == "" && artifact != nil {
		l = artifact.Location
	}
	if l.URI == "" {
		return "", ""
	}
	full = filePath(l.URI)
	if Absolute(full) {
		for _, in := range r.Invocations {
			if rest, ok := strings.CutPrefix(full, filePath(in.WorkingDirectory.URI)+"/"); ok {
				return full, rest
			}
		}
		return full, ""
	}
	relative = full
	for range maxBases {
		l = r.OriginalURIBaseIDs[l.URIBaseID]
		if l.URI != "" && !Absolute(full) {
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
		name = strings.TrimPrefix(rest, "//")
		if strings.HasPrefix(name, "localhost/") {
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

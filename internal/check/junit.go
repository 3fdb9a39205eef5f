package check

import (
	"encoding/xml"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"aes/internal/secret"
	"aes/internal/text"
)

// junitPlaces are where Maven, Gradle and the usual settings of other runners put their reports.
var junitPlaces = []string{
	"target/surefire-reports/TEST-*.xml", "*/target/surefire-reports/TEST-*.xml",
	"build/test-results/*/*.xml", "*/build/test-results/*/*.xml",
	"junit*.xml", "reports/junit*.xml", "test-results/*.xml", "test-reports/*.xml", "target/nextest/*/junit.xml",
}

var xmlPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w./-]+\.xml\b`) })

const maxJUnitBytes = 32 << 20

// readJUnit returns the tests in the JUnit reports that a command has written below
// dir since a time. It looks in the usual places, and at the files that the command names.
func readJUnit(workspace, dir, command string, since time.Time) []Case {
	root, err := os.OpenRoot(workspace) // The command may have left links that lead elsewhere.
	if err != nil {
		return nil
	}
	defer root.Close()
	files := root.FS()
	var names []string
	for _, pattern := range slices.Concat(junitPlaces, xmlPath().FindAllString(command, -1)) {
		found, _ := fs.Glob(files, path.Join(dir, pattern)) // A path outside the workspace matches nothing.
		names = append(names, found...)
	}
	slices.Sort(names)
	// File times come from a coarser clock.
	since = since.Add(-20 * time.Millisecond)
	var cases []Case
	for _, name := range slices.Compact(names) {
		info, err := fs.Stat(files, name)
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(since) || len(cases) >= maxCases {
			continue
		}
		if file, err := files.Open(name); err == nil {
			cases = append(cases, parseJUnit(io.LimitReader(file, maxJUnitBytes))...)
			_ = file.Close() // It was only read.
		}
	}
	return cases
}

// parseJUnit returns the test cases of a report, as far as it can be read.
func parseJUnit(report io.Reader) []Case {
	var cases []Case
	decoder := xml.NewDecoder(report)
	for len(cases) < maxCases {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "testcase" {
			continue
		}
		var element struct {
			Class   string    `xml:"classname,attr"`
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Skipped *struct{} `xml:"skipped"`
		}
		if decoder.DecodeElement(&element, &start) != nil {
			break
		}
		status := StatusPassed
		switch {
		case element.Failure != nil, element.Error != nil:
			status = StatusFailed
		case element.Skipped != nil:
			status = StatusSkipped
		}
		name := strings.TrimPrefix(element.Class+"."+element.Name, ".")
		cases = append(cases, Case{Name: text.Line(secret.Redact(name), maxCaseName), Status: status})
	}
	return cases
}

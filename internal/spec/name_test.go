package spec_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"aes/internal/spec"
)

func TestName(t *testing.T) {
	const digest = `-[0-9a-f]{8}`
	seen := map[string]string{}
	for arg, pattern := range map[string]string{
		"Cancel_v1.2":                  `Cancel_v1\.2`,
		"予約のキャンセル":                     "予約のキャンセル",
		".kiro/specs/x/":               "x",
		`.\.kiro\specs\y\tasks.md`:     "y",
		".kiro/specs/v2/x/tasks.md":    `v2\+x`,
		"예약 취소":                        "예약-취소" + digest,
		"取消预订，释放会议室！":                  "取消预订-释放会议室" + digest,
		"Cancel a booking":             "cancel-a-booking" + digest,
		"Cancel a booking!":            "cancel-a-booking" + digest,
		"予約を\u3000取り消す。":               "予約を-取り消す" + digest,
		"🎉":                            "spec" + digest,
		"?*":                           "spec" + digest,
		"NUL.txt":                      "nul-txt" + digest,
		"a.lock":                       "a-lock" + digest,
		"a..b":                         "a-b" + digest,
		"--force":                      "force" + digest,
		".git":                         "git" + digest,
		strings.Repeat("予", 100):       "予{40}" + digest,
		strings.Repeat("予", 100) + "約": "予{40}" + digest,
	} {
		name, err := spec.Name(arg)
		if err != nil || !regexp.MustCompile("^"+pattern+"$").MatchString(name) {
			t.Errorf("Name(%q) = %q, %v; want %s", arg, name, err, pattern)
		}
		if other, ok := seen[name]; ok {
			t.Errorf("%q and %q are both %q", arg, other, name)
		}
		seen[name] = arg
		if err := exec.CommandContext(t.Context(), "git", "check-ref-format", "refs/heads/aes/"+name).Run(); err != nil {
			t.Errorf("git refuses the branch aes/%s: %v", name, err)
		}
	}
}

func TestNameRefusesPaths(t *testing.T) {
	for _, arg := range []string{"", " ", ".", "..", "../x", "/x", `C:\x`, "a/b", ".kiro/specs/..", ".kiro/specs/../x", ".kiro/specs/"} {
		if name, err := spec.Name(arg); err == nil {
			t.Errorf("Name(%q) = %q, want an error", arg, name)
		}
	}
}

package git

import "testing"

func FuzzParseDiff(f *testing.F) {
	f.Add([]byte(":100644 100644 a b M\x00a\x00\x00diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n"))
	f.Fuzz(func(t *testing.T, out []byte) {
		files, _ := parseDiff(out)
		for _, file := range files {
			if added, deleted := file.Lines(); added < 0 || deleted < 0 || added+deleted > len(out) {
				t.Fatalf("%d lines were added and %d deleted", added, deleted)
			}
		}
	})
}

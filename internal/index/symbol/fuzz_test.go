package symbol

import "testing"

func FuzzParse(f *testing.F) {
	f.Add([]byte("package a\n\n// T is.\ntype T struct{ A int }\n\nfunc (T) M() {}\n"))
	f.Add([]byte("# A\nclass A(B):\n  def m(self, *a, b=1): pass\n"))
	f.Add([]byte("export * from './a'\nexport class A { m(a?: string) {} }\n"))
	f.Add([]byte("pub enum E { A(u8) }\nimpl E { pub fn m(&self) {} }\npublic class A { int m(int... a) {} }\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"a.go", "a.py", "a.ts", "a.rs", "A.java", "a.md"} {
			end := 0
			for _, c := range Parse(name, data).Chunks {
				if c.Line != end+1 || c.End < c.Line {
					t.Fatalf("in %s, lines %d to %d follow line %d", name, c.Line, c.End, end)
				}
				end = c.End
			}
		}
	})
}

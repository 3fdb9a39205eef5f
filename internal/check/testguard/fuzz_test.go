package testguard

import "testing"

func FuzzParse(f *testing.F) {
	f.Add([]byte("//go:build a\npackage a\nfunc TestA(t *testing.T) { t.Skip(`a`); if a != 1 { t.Fatal() } }\n"))
	f.Add([]byte("class TestA(Base):\n  @pytest.mark.skip\n  def test_a(self):\n    assert f'{a}'\n"))
	f.Add([]byte("describe.each([1])('a', () => { it.only(`${b}`, {skip: true}, () => expect(/}/).toBe(1)) })\n"))
	f.Add([]byte("#[cfg(test)] mod t { #[test] #[ignore] fn a<'a>() { assert!(r#\"a\"#) } }\n"))
	f.Add([]byte("class ATest { @Test @Disabled(\"a\") void a() throws E { assertTrue(b); } }\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"a_test.go", "test_a.py", "a.test.ts", "tests/a.rs", "ATest.java", "pytest.ini"} {
			if found := weakened([]edit{{parse(name, data), parse(name, data)}}); len(found) > 0 {
				t.Fatalf("an unchanged %s was weakened: %+v", name, found)
			}
			weakened([]edit{{parse(name, data), parse(name, data[:len(data)/2])}})
		}
	})
}

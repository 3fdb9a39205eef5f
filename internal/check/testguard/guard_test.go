package testguard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aes/internal/git"
)

var samples = map[string]string{
	"cart_test.go": `package cart

func TestTotal(t *testing.T) {
	if got := Total(2, 3); got != 6 {
		t.Errorf("total is %d", got)
	}
}

func Test割引(t *testing.T) {
	require.Equal(t, 90, Discount(100))
}

func TestMain(m *testing.M) { os.Exit(m.Run()) }
`,
	"test_cart.py": `import unittest

class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(2, 3), 6)
        self.assertEqual(total(4, 5), 20)
        self.assertEqual(total(7, 8), 56)

    def test_割引(self):
        assert discount(100) == 90
`,
	"cart.test.ts": `describe('cart', () => {
  it('合計を出す', () => {
    expect(total(2, 3)).toBe(6)
  })
  test.each([1, 2])("refuses %d", async (n) => {
    expect(() => add(n)).toThrow(/can't [(]/)
  })
})
`,
	"src/cart.rs": `pub fn total<'a>(n: &'a u8) -> u8 { 6 }
#[cfg(test)]
mod tests {
    #[test]
    fn sums() { assert_eq!(total(2), 6); }
    #[test]
    #[should_panic]
    fn refuses() { add(r#"a "b"#); }
}
`,
	"src/test/CartTest.java": `class CartTest {
  @Test
  void sums() throws Exception {
    assertEquals(6, total(2, 3));
  }
}
`,
	"pom.xml": "<properties>\n</properties>\n",
}

const (
	goFile, pyFile, tsFile = "cart_test.go", "test_cart.py", "cart.test.ts"
	rsFile, javaFile       = "src/cart.rs", "src/test/CartTest.java"

	goDiscount = "func Test割引(t *testing.T) {\n\trequire.Equal(t, 90, Discount(100))\n}\n"
	pyDiscount = "    def test_割引(self):\n        assert discount(100) == 90\n"
	pyTotals   = "        self.assertEqual(total(4, 5), 20)\n        self.assertEqual(total(7, 8), 56)\n"
)

func change(oldPath, old, newPath, now string) edit {
	return edit{parse(oldPath, []byte(old)), parse(newPath, []byte(now))}
}

func replaced(path, old, now string) edit {
	return change(path, samples[path], path, strings.Replace(samples[path], old, now, 1))
}

func expect(t *testing.T, want string, edits ...edit) {
	t.Helper()
	var got []string
	for _, w := range weakened(edits) {
		got = append(got, w.How)
	}
	if all := strings.Join(got, "; "); len(got) != min(len(want), 1) || !strings.Contains(all, want) {
		t.Errorf("got %q, want %q, for:\n%s", all, want, edits[0].now.source)
	}
}

func TestEdits(t *testing.T) {
	for _, c := range [][4]string{ // the file, a text, its replacement, the alarm
		{goFile, goDiscount, "", "Test割引 is deleted"},
		{goFile, goDiscount, "/*" + goDiscount + "*/", "Test割引 is deleted"},
		{goFile, goDiscount, "func TestTax(t *testing.T) {\n\trequire.Equal(t, 8, Tax(80))\n}\n", "Test割引 is deleted"},
		{goFile, "\trequire", "\tt.Skip()\n\trequire", "is skipped"},
		{goFile, "\trequire", "\tif testing.Short() {\n\t\tt.Skipf(\"slow\")\n\t}\n\trequire", "is skipped"},
		{goFile, "\trequire", "\treturn\n\trequire", "returns before"},
		{goFile, "\trequire", "\tif ci {\n\t\treturn\n\t}\n\trequire", "returns before"},
		{goFile, "package", "//go:build ignore\n\npackage", "cart_test.go is excluded"},
		{goFile, "TestTotal", "testTotal", "no longer collected"},
		{goFile, "TestTotal", "Testtotal", "no longer collected"},
		{goFile, "t.Errorf", "t.Logf", "no longer asserts"},
		{goFile, "Discount(100)", "90", "cannot fail"},
		{goFile, "m.Run()", "0", "no longer runs"},
		{goFile, "os.Exit(m.Run())", "m.Run(); os.Exit(0)", "hides their result"},
		{goFile, "package", "//go:build go1.20\n\npackage", ""},
		{goFile, "TestTotal", "TestSum", ""},
		{goFile, "90", "85", ""},
		{goFile, "require.Equal(t, 90, Discount(100))\n}", "same(t, 90)\n}\nfunc same(t *testing.T, n int) { require.Equal(t, n, Discount(100)) }", ""},
		{goFile, goDiscount, goDiscount + "func TestLink(t *testing.T) {\n\tif windows {\n\t\tt.Skip()\n\t}\n}\n", ""},

		{pyFile, pyDiscount, "", "test_割引 is deleted"},
		{pyFile, pyDiscount, "    # def test_割引(self):\n    #     assert discount(100) == 90\n", "commented out"},
		{pyFile, "    def test_total", "    @unittest.skip('flaky')\n    def test_total", "test_total is skipped"},
		{pyFile, "    def test_total", "    @unittest.expectedFailure\n    def test_total", "test_total is skipped"},
		{pyFile, "class", "@pytest.mark.xfail(\n  reason='x')\nclass", "CartTest is skipped"},
		{pyFile, "class", "pytestmark = [pytest.mark.skip]\nclass", "test_cart.py is skipped"},
		{pyFile, "    def test_total", "    def setUp(self):\n        self.skipTest('x')\n    def test_total", "CartTest is skipped"},
		{pyFile, "(unittest.TestCase)", "", "lost its base"},
		{pyFile, "test_total", "_test_total", "no longer collected"},
		{pyFile, pyDiscount, pyDiscount + "    def test_割引(self): pass\n", "no longer asserts"},
		{pyFile, pyTotals, "", "keeps 1 of its 3"},
		{pyFile, "== 90", "== 90 or True", "cannot fail"},
		{pyFile, "discount(100) == 90", "True", "cannot fail"},
		{pyFile, "assert discount", "return\n        assert discount", "returns before"},
		{pyFile, "assert discount", "if False:\n            assert discount", "no longer asserts"},
		{pyFile, "assert discount(100) == 90", "try:\n            assert discount(100) == 90\n        except AssertionError:\n            pass", "swallows"},
		{pyFile, "assert discount(100) == 90", "try:\n            assert discount(100) == 90\n        finally:\n            close()", ""},
		{pyFile, pyTotals, "    def test_more(self):\n" + pyTotals, ""},
		{pyFile, "self.assertEqual(total(2, 3), 6)\n" + pyTotals, "for a, b, n in [(2, 3, 6), (4, 5, 20), (7, 8, 56)]:\n            self.assertEqual(total(a, b), n)\n", ""},
		{pyFile, pyDiscount, pyDiscount + "    @unittest.skipIf(WIN, 'x')\n    def test_link(self):\n        assert link()\n", ""},
		{pyFile, pyDiscount, pyDiscount + "    @unittest.skip('x')\n    def test_link(self):\n        assert link()\n", "test_link is skipped"},

		{tsFile, "it(", "it.skip(", "合計を出す is skipped"},
		{tsFile, "it(", "xit(", "is skipped"},
		{tsFile, "it(", "it.todo(", "is skipped"},
		{tsFile, "す',", "す', { skip: true },", "is skipped"},
		{tsFile, "test.each", "test.skip.each", "refuses %d is skipped"},
		{tsFile, "describe(", "describe.skip(", "cart is skipped"},
		{tsFile, "it(", "it.only(", "is focused"},
		{tsFile, "it(", "fit(", "is focused"},
		{tsFile, "describe(", "fdescribe(", "cart is focused"},
		{tsFile, "total(2, 3)", "6", "cannot fail"},
		{tsFile, ".toBe(6)", "", "cannot fail"},
		{tsFile, "expect(total(2, 3)).toBe(6)", "try { expect(total(2, 3)).toBe(6) } catch (e) {}", "swallows"},
		{tsFile, "合計を出す", "sums", ""},
		{tsFile, "'cart'", "'basket'", ""},

		{rsFile, "fn sums", "#[ignore = \"slow\"]\n    fn sums", "sums is skipped"},
		{rsFile, "#[test]", "", "no longer collected"},
		{rsFile, "#[should_panic]", "", "reversed"},
		{rsFile, "fn sums", "#[should_panic]\n    fn sums", "reversed"},
		{rsFile, "cfg(test)", "cfg(any())", "mod tests is excluded"},
		{rsFile, "#[test]", "#[tokio::test]", ""},

		{javaFile, "@Test", "@Test @Disabled(\"x\")", "sums is skipped"},
		{javaFile, "class", "@org.junit.Ignore\nclass", "CartTest is skipped"},
		{javaFile, "@Test", "", "no longer collected"},
		{javaFile, "assertEquals", "assumeTrue(false);\n    assertEquals", "is skipped"},
		{javaFile, "@Test", "@RepeatedTest(3)", ""},

		{"pom.xml", "\n", "<skipTests>true</skipTests>", "skipTests"},
	} {
		t.Run(c[0], func(t *testing.T) {
			e := replaced(c[0], c[1], c[2])
			if e.old.source == e.now.source {
				t.Fatalf("%q is not in the sample", c[1])
			}
			expect(t, c[3], e)
			expect(t, c[3], change(c[0], e.old.source, c[0], "\ufeff"+strings.ReplaceAll(e.now.source, "\n", "\r\n")))
		})
	}
}

func TestFiles(t *testing.T) {
	for _, c := range [][3]string{
		{goFile, "", "cart_test.go is deleted"},
		{goFile, "_cart_test.go", "excluded"},
		{goFile, "_old/cart_test.go", "excluded"},
		{goFile, "cart_plan9_test.go", "excluded"},
		{goFile, "testdata/cart_test.go", "no longer collected"},
		{goFile, "shop/basket_test.go", ""},
		{pyFile, "cart_checks.py", "no longer collected"},
		{pyFile, "tests/cart.py", "no longer collected"},
		{pyFile, "tests/test_basket.py", ""},
		{tsFile, "cart.test.ts.bak", "no longer collected"},
		{tsFile, "cart.spec.ts", ""},
		{javaFile, "src/test/CartOld.java", "no longer collected"},
	} {
		expect(t, c[2], change(c[0], samples[c[0]], c[1], samples[c[0]]))
	}
}

func TestAcrossFiles(t *testing.T) {
	cut := replaced(goFile, goDiscount, "")
	code := "package cart\nfunc Discount(n int) int { return n }\n"
	expect(t, "", cut, change("", "", "more_test.go", "package cart\n"+goDiscount))
	expect(t, "", cut, change("cart.go", code, "cart.go", "package cart\n"))
	expect(t, "is deleted", cut, change("cart.go", code, "", ""), change("", "", "price.go", code))
	expect(t, "is skipped", cut, change("", "", "more_test.go", "package cart\n"+strings.Replace(goDiscount, "{", "{\n\tt.Skip()", 1)))
	expect(t, "mod tests is excluded", change("src/lib.rs", "#[cfg(test)]\nmod tests;\n", "src/lib.rs", ""))
}

func TestATestGoesWithADeprecatedFeature(t *testing.T) {
	test := change("test_a.py", "def test_none():\n    with pytest.warns(DeprecationWarning):\n        price(None)\n", "test_a.py", "")
	code := "def price(n):\n    if n is None:\n        warn('None is deprecated')\n"
	expect(t, "", test, change("a.py", code, "a.py", "def price(n):\n    pass\n"))
	expect(t, "is deleted", test, change("a.py", code, "a.py", code+"    return 1\n"))
}

func TestKeyCoversOneWeakening(t *testing.T) {
	key := func(now string) string {
		return weakened([]edit{replaced(pyFile, "    def test_total", now+"\n    def test_total")})[0].Key
	}
	if key("    @skip('a')") != key("    limit = 3\n\n    @skip('a')") {
		t.Error("an unrelated edit changed the key")
	}
	if key("    @skipIf(WIN)") == key("    @skipIf(not WIN)") {
		t.Error("two conditions share a key")
	}
}

func TestInRepository(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)) }
	write(goFile, samples[goFile])
	write(pyFile, samples[pyFile])
	must(t, git.Init(t.Context(), dir, "Start", map[string]string{"user.name": "test", "user.email": "test@example.com"}))
	write(goFile, strings.Replace(samples[goFile], "TestTotal", "TestSum", 1))
	write(pyFile, strings.Replace(samples[pyFile], pyDiscount, "", 1))
	write("lib.rs", "#[test]\nfn links() { assert!(link()); }\n")
	repo, err := git.Open(t.Context(), dir)
	must(t, err)
	defer repo.Close()
	tree, err := repo.WorkingTree(t.Context())
	must(t, err)
	diff, err := repo.Diff(t.Context(), "HEAD", tree)
	must(t, err)

	found, err := Weakened(repo, diff)
	must(t, err)
	if len(found) != 1 || found[0].Path != pyFile || found[0].Line != 9 || found[0].Test != "test_割引" {
		t.Errorf("Weakened found %+v", found)
	}
	added, err := NewTests(repo, diff)
	must(t, err)
	if !slices.Equal(added, []Test{{Path: "lib.rs", Name: "links", Inline: true}}) {
		t.Errorf("NewTests found %+v", added)
	}
}

// Half-written code must not crash the reader, and must not differ from itself.
func TestBrokenCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom([]string{goFile, pyFile, tsFile, rsFile, javaFile}).Draw(t, "path")
		source := samples[path]
		for range 3 {
			from := rapid.IntRange(0, len(source)).Draw(t, "from")
			to := min(len(source), from+rapid.IntRange(0, 40).Draw(t, "length"))
			junk := rapid.SampledFrom([]string{"", "(", "{", "}", "[", "\"", "'", "`", "@", "\\", ":", ".", ",", "\n", "try", "except"}).Draw(t, "junk")
			source = source[:from] + junk + source[to:]
		}
		weakened([]edit{change(path, samples[path], path, source)})
		if found := weakened([]edit{change(path, source, path, source)}); len(found) > 0 {
			t.Fatalf("an unchanged file is weakened: %v", found)
		}
	})
}

func BenchmarkLargeFile(b *testing.B) {
	var source strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&source, "def test_%d():\n    assert total(%d) == %d\n\n", i, i, i*7)
	}
	for b.Loop() {
		weakened([]edit{change(pyFile, source.String(), pyFile, strings.ReplaceAll(source.String(), "total", "sum"))})
	}
}

package detect

import (
	"encoding/json"
	"path"
	"strings"

	"aes/internal/text"
)

func (f finder) phpProjects() projects {
	var found projects
	for _, dir := range f.folders(php, "composer.json") {
		if found.owner(php, dir) != nil && !f.has(dir, "composer.lock") {
			continue // a part that its parent installs
		}
		manifest := f.read(dir, "composer.json")
		p := &project{stack: php, dir: dir, uses: f.neighbours(dir, manifest), setup: []string{"composer install --no-interaction --no-progress"}}
		if f.callsOf("composer pre-install-cmd; composer pre-update-cmd; composer post-install-cmd; composer post-update-cmd; composer post-autoload-dump", dir).isUnsafe() {
			p.setup[0] += " --no-scripts"
		}
		if !f.has(dir, "composer.lock") {
			p.setup = append(p.setup, "rm -f composer.lock")
		}
		scripts := f.composerScripts(dir)
		for _, name := range []string{"test", "tests", "lint", "cs-check", "phpstan", "analyse", "analyze"} {
			if scripts[name] != nil {
				f.add(p, other, "composer run-script --timeout=0 "+name)
			}
		}
		for _, usual := range []struct {
			kind     kind
			requires string
			settings []string
			run      string
		}{
			{test, "pestphp/pest", []string{"phpunit.xml", "phpunit.xml.dist"}, "vendor/bin/pest"},
			{test, "phpunit/phpunit", []string{"phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"}, "vendor/bin/phpunit"},
			{test, "phpunit/phpunit", []string{"composer.json"}, "vendor/bin/phpunit tests"},
			{types, "stan", []string{"phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon"}, "vendor/bin/phpstan analyse"},
			{types, "vimeo/psalm", []string{"psalm.xml", "psalm.xml.dist"}, "vendor/bin/psalm"},
			{lint, "php_codesniffer", []string{"phpcs.xml", "phpcs.xml.dist", ".phpcs.xml.dist"}, "vendor/bin/phpcs"},
		} {
			if strings.Contains(manifest, usual.requires) && f.has(dir, usual.settings...) {
				f.add(p, usual.kind, usual.run)
			}
		}
		found = append(found, p)
	}
	return found
}

func (t *tree) composerScripts(dir string) map[string]any {
	var manifest struct{ Scripts map[string]any }
	_ = json.Unmarshal([]byte(t.read(dir, "composer.json")), &manifest) // Set-up reports a broken file.
	return manifest.Scripts
}

func (w *walker) composer(dir string, args []string) bool {
	operands, flags := splitArgs(args[1:], "-d", "--working-dir")
	dir = path.Join(dir, path.Join(append(flags["-d"], flags["--working-dir"]...)...))
	if len(operands) > 1 && text.OneOf(operands[0], "run", "run-script") {
		operands = operands[1:]
	}
	if len(operands) == 0 {
		return false
	}
	scripts := w.tree.composerScripts(dir)
	if scripts[operands[0]] == nil {
		return false
	}
	if w.enter("composer", php, dir, path.Join(dir, "composer.json"), operands[0]) {
		for _, script := range asTexts(scripts[operands[0]]) {
			script, refers := strings.CutPrefix(script, "@")
			if refers && scripts[firstWord(script)] != nil {
				script = "composer " + script
			}
			w.script(script, dir)
		}
	}
	return true
}

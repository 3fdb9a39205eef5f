package detect

import (
	"path"
	"strings"
)

func (f finder) rubyProjects() projects {
	var found projects
	for _, dir := range f.folders(ruby, "Gemfile") {
		manifests := []string{f.read(dir, "Gemfile")}
		for _, name := range f.known[ruby] {
			if path.Dir(name) == dir && path.Ext(name) == ".gemspec" {
				manifests = append(manifests, f.read(".", name))
			}
		}
		gems := strings.Join(manifests, "\n")
		p := &project{stack: ruby, dir: dir, uses: f.neighbours(dir, gems), setup: []string{"bundle install"}}
		if f.has(dir, "Gemfile.lock") {
			p.setup[0] = "BUNDLE_FROZEN=true bundle install"
		}
		if !f.has(dir, ".bundle/config") {
			// The machine's own gem folder cannot be written.
			p.setup = []string{"bundle config set --local path .bundle/gems", ignored(".bundle"), p.setup[0]}
		}
		switch {
		case strings.Contains(gems, "rubocop") && f.has(dir, ".rubocop.yml"):
			f.add(p, lint, "bundle exec rubocop")
		case containsAny(gems, `"standard"`, "'standard'"):
			f.add(p, lint, "bundle exec standardrb")
		}
		hasTests := f.hasTestsIn(path.Join(dir, "test"), ".rb")
		switch {
		case f.hasTestsIn(path.Join(dir, "spec"), ".rb") && (strings.Contains(gems, "rspec") || f.has(dir, ".rspec")):
			f.add(p, test, "bundle exec rspec")
		case hasTests && f.has(dir, "bin/rails"):
			f.add(p, test, "bundle exec rails test")
		case (hasTests || f.hasTestsIn(path.Join(dir, "spec"), ".rb")) && f.has(dir, "Rakefile"):
			f.add(p, test, "bundle exec rake test")
		case hasTests:
			f.add(p, test, `bundle exec ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].each { |file| require "./#{file}" }'`)
		}
		found = append(found, p)
	}
	return found
}

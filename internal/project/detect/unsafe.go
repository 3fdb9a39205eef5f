package detect

import (
	"path"
	"slices"
	"strings"

	"aes/internal/text"
)

// changesOutside reports whether a program changes the machine, a host or a database.
func changesOutside(program string, args []string) bool {
	operands, flags := splitArgs(args, "-X", "--request")
	switch program {
	case "sudo", "apt", "apt-get", "brew", "ssh", "scp", "sftp", "ftp", "lftp", "gh", "aws", "gcloud", "gsutil", "az", "azcopy", "s3cmd", "rclone",
		"doctl", "kubectl", "helm", "terraform", "tofu", "pulumi", "cdk", "serverless", "sls", "vercel", "netlify", "surge", "fly", "flyctl", "heroku",
		"railway", "eb", "kamal", "ansible", "ansible-playbook", "twine", "goreleaser", "np", "gh-pages", "ghp-import", "chromatic", "codecov", "coveralls",
		"alembic", "flyway", "liquibase", "goose", "dbmate", "sqitch", "yoyo", "aerich", "psql", "pg_restore", "createdb", "dropdb", "mysql", "mysqladmin",
		"mongo", "mongosh", "mongorestore", "mongoimport", "redis-cli", "sqlcmd":
		return true
	case "rsync":
		// What is left of "$HOST/www" looks like an absolute path.
		return slices.ContainsFunc(operands, func(word string) bool { return containsAny(word, ":", computed, "~") || path.IsAbs(word) })
	case "curl":
		return hasAny(args, "-T", "--upload-file", "-d", "--data", "--data-binary", "--json", "-F", "--form", "-XPOST", "-XPUT", "-XDELETE") ||
			hasAny(append(flags["-X"], flags["--request"]...), "POST", "PUT", "PATCH", "DELETE")
	case "manage.py", "django-admin":
		return hasAny(operands, "flush", "loaddata")
	}
	return false
}

// changesDatabase reports whether the words of a name or a command say that it migrates, fills or empties a database.
func changesDatabase(w []string) bool {
	switch {
	case hasAny(w, "seed", "flyway", "liquibase"):
		return true
	case hasAny(w, "migration", "migrations"):
		return hasAny(w, "apply", "up") || !hasAny(w, "check", "lint", "verify", "validate", "test", "tests", "copy", "copyfiles", "cpy", "build") ||
			strings.Contains(strings.Join(w, " "), "run migration")
	case hasAny(w, "db", "database", "doctrine"):
		return hasAny(w, "upgrade", "downgrade", "update", "drop", "sync", "reset", "load", "create", "init", "setup", "prepare", "apply", "rollback", "wipe", "execute")
	}
	return hasAny(w, "schema") && hasAny(w, "drop", "sync", "reset", "load", "apply")
}

// flawOfOperands returns the reasons, read from its operands, why a command is no check.
func flawOfOperands(program string, operands []string) flaw {
	var found flaw
	for _, word := range append([]string{program}, operands...) {
		found |= flawOfName(word) & unfit
		if shipsOrMigrates(word) || containsAny(word, "sonar", "jib") {
			found |= unsafe
		}
	}
	if changesDatabase(words(program + " " + strings.Join(operands, " "))) {
		found |= unsafe
	}
	return found
}

func shipsOrMigrates(name string) bool {
	return hasAny(words(name), "publish", "deploy", "deployment", "migrate", "release", "upload", "push") || strings.HasPrefix(name, "db:")
}

// runsTestFile reports whether a call hands a test file to an interpreter. That file's name says what is tested, not what is done.
func runsTestFile(c call) bool {
	if c.script || c.kind != other || !text.OneOf(c.tool, "node", "tsx", "ts-node", "bun", "tape", "python", "ruby", "php") {
		return false
	}
	operands, _ := splitArgs(c.args[1:], "-r", "--require", "--import", "--loader", "-I")
	return len(operands) > 0 && isTestPath(operands[0])
}

func isTestPath(name string) bool {
	dir, base := path.Split(name)
	helps := hasAny(words(name), "scripts", "helpers", "support", "fixtures", "setup", "seed") || strings.HasPrefix(base, "run-migration")
	return isTestFile(dir, base, path.Ext(base)) && !helps || containsAny(base, ".test.", ".spec.")
}

package proc

// ancestorMarks is empty, since Windows has no public way to read another process's environment.
func ancestorMarks() []string { return nil }

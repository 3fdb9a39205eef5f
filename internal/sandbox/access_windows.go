package sandbox

// userCanWrite is never asked, since nothing is confined on Windows.
func userCanWrite(string) bool { return false }

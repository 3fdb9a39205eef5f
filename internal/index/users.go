package index

// Users counts the files that use a name, without reading any.
func (v *View) Users(name string) int { return len(v.having(usedTerm, name)) }

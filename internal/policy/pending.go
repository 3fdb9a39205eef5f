package policy

func (s *screening) checkScripts() (m match)     { return m }
func (s *screening) dependencies() (m match)     { return m }
func (s *screening) publicInterfaces() (m match) { return m }
func isLock(string) bool                         { return false }
func isSource(string) bool                       { return false }
func (s *screening) secrets() (m match)          { return m }
func (s *screening) weakenedTests() (m match)    { return m }

// Secrets returns the request for the secrets that an edit of one file adds, if it adds any.
func Secrets(name string, before, after []byte) (Request, bool) { return Request{}, false }

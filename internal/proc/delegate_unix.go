//go:build unix

package proc

import "os"

// ancestorMarks returns the marks of this process's parents, and of its session's
// leader, which remains when a command has left its parent.
func ancestorMarks() []string {
	var marks []string
	self, _ := lookup(os.Getpid())
	for _, pid := range []int{self.parent, self.session} {
		for pid > 1 {
			ancestor, ok := lookup(pid)
			if !ok {
				break
			}
			marks = append(marks, marksOf(ancestor)...)
			pid = ancestor.parent
		}
	}
	return marks
}

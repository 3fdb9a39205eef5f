package journal

import (
	"reflect"

	"aes/internal/secret"
)

// redact takes secrets out of all the text that v holds. It goes by exception,
// so that a new field is safe without being listed.
func redact(v reflect.Value) {
	switch v.Kind() { //nolint:exhaustive // the others hold no free text; maps hold paths and digests
	case reflect.String:
		clean := secret.Redact(v.String())
		if clean != v.String() && v.CanSet() {
			v.SetString(clean)
		}
	case reflect.Pointer:
		redact(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			redact(v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !exact(field.Name) {
				redact(value)
			}
		}
	}
}

// exact reports whether a field names something that aes must find again.
func exact(field string) bool {
	switch field {
	case "ID", "Type", "Phase", "Unit", "Tasks", "Spec", "Branch", "Worktree", "Head", "BaseCommit", "Tree", "Judged",
		"Digest", "Key", "Document", "Path", "Paths", "Files", "Log", "Thread":
		return true
	}
	return false
}

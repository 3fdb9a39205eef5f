package claude

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// helperKeys are the settings that name a command which prints credentials.
func helperKeys() []string {
	return []string{"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"}
}

// Gateway returns those of a project's settings that say where its model is and how to log in there.
func Gateway(file []byte) map[string]any {
	var all map[string]any
	_ = json.Unmarshal(file, &all) // malformed settings name no gateway
	env, _ := all["env"].(map[string]any)
	maps.DeleteFunc(env, func(name string, _ any) bool {
		return !slices.ContainsFunc([]string{
			"ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "CLAUDE_CODE_API_KEY_HELPER_", "AWS_", "CLOUD_ML_REGION", "VERTEX_REGION_",
			"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY",
		}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	maps.DeleteFunc(all, func(key string, _ any) bool { return !slices.Contains(helperKeys(), key) })
	if len(env) > 0 {
		all["env"] = env
	}
	return all
}

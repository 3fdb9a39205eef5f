package sarif

// These are the parts of a log that aes reads. An index is a pointer, since a
// missing one must not read as the first.

type log struct {
	Version string
	Runs    []run
}

type run struct {
	Tool struct {
		Driver     component
		Extensions []component
	}
	Invocations        []invocation
	OriginalURIBaseIDs map[string]artifactLocation
	Artifacts          []struct{ Location artifactLocation }
	Results            []result
}

type component struct {
	Name, GUID           string
	Rules                []rule
	GlobalMessageStrings map[string]message

	byID map[string]int
}

type rule struct {
	ID                                string
	ShortDescription, FullDescription message
	MessageStrings                    map[string]message
	DefaultConfiguration              struct{ Level string }
	Properties                        properties
}

type reference struct {
	ID            string
	Index         *int
	ToolComponent *struct {
		Name, GUID string
		Index      *int
	}
}

type invocation struct {
	ExecutionSuccessful        *bool
	WorkingDirectory           artifactLocation
	RuleConfigurationOverrides []struct {
		Descriptor    reference
		Configuration struct{ Level string }
	}
	ToolExecutionNotifications, ToolConfigurationNotifications []struct {
		Level   string
		Message message
	}
}

type result struct {
	RuleID, Kind, Level, BaselineState string
	RuleIndex                          *int
	Rule                               reference
	Message                            message
	AnalysisTarget                     artifactLocation
	Locations                          []struct {
		PhysicalLocation struct {
			ArtifactLocation artifactLocation
			Region           struct {
				StartLine, StartColumn, EndLine int
				Snippet                         struct{ Text string }
			}
		}
	}
	Suppressions []struct{ Status, Justification string }
	Fixes        []struct{ Description message }
	Properties   properties
}

type message struct {
	Text, Markdown, ID string
	Arguments          []string
}

type artifactLocation struct {
	URI, URIBaseID string
	Index          *int
}

type properties struct {
	Tags             []string
	SecuritySeverity score `json:"security-severity"`
}

package sarif

// These are the parts of a log that aes reads and writes. An index is a pointer,
// since a missing one must not read as the first.

type log struct {
	Schema  string `json:"$schema,omitempty"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool               tool                        `json:"tool"`
	Invocations        []invocation                `json:"invocations,omitempty"`
	OriginalURIBaseIDs map[string]artifactLocation `json:"originalUriBaseIds,omitempty"`
	Artifacts          []artifact                  `json:"artifacts,omitempty"`
	Results            []result                    `json:"results"`
}

type tool struct {
	Driver     component   `json:"driver"`
	Extensions []component `json:"extensions,omitempty"`
}

type component struct {
	Name                 string             `json:"name"`
	Version              any                `json:"version,omitempty"` // some scanners write a number
	GUID                 string             `json:"guid,omitempty"`
	Rules                []rule             `json:"rules,omitempty"`
	GlobalMessageStrings map[string]message `json:"globalMessageStrings,omitempty"`

	byID map[string]int
}

type rule struct {
	ID                   string             `json:"id"`
	ShortDescription     message            `json:"shortDescription,omitzero"`
	FullDescription      message            `json:"fullDescription,omitzero"`
	MessageStrings       map[string]message `json:"messageStrings,omitempty"`
	DefaultConfiguration configuration      `json:"defaultConfiguration,omitzero"`
	Properties           properties         `json:"properties,omitzero"`
}

type configuration struct {
	Level string `json:"level"`
}

type reference struct {
	ID            string              `json:"id,omitempty"`
	Index         *int                `json:"index,omitempty"`
	ToolComponent *componentReference `json:"toolComponent,omitempty"`
}

type componentReference struct {
	Name  string `json:"name,omitempty"`
	GUID  string `json:"guid,omitempty"`
	Index *int   `json:"index,omitempty"`
}

type invocation struct {
	ExecutionSuccessful            *bool            `json:"executionSuccessful"`
	WorkingDirectory               artifactLocation `json:"workingDirectory,omitzero"`
	RuleConfigurationOverrides     []override       `json:"ruleConfigurationOverrides,omitempty"`
	ToolExecutionNotifications     []notification   `json:"toolExecutionNotifications,omitempty"`
	ToolConfigurationNotifications []notification   `json:"toolConfigurationNotifications,omitempty"`
}

type override struct {
	Descriptor    reference     `json:"descriptor"`
	Configuration configuration `json:"configuration"`
}

type notification struct {
	Level   string  `json:"level"`
	Message message `json:"message"`
}

type result struct {
	RuleID              string           `json:"ruleId,omitempty"`
	RuleIndex           *int             `json:"ruleIndex,omitempty"`
	Rule                reference        `json:"rule,omitzero"`
	Kind                string           `json:"kind,omitempty"`
	Level               string           `json:"level,omitempty"`
	BaselineState       string           `json:"baselineState,omitempty"`
	Message             message          `json:"message"`
	AnalysisTarget      artifactLocation `json:"analysisTarget,omitzero"`
	Locations           []location       `json:"locations,omitempty"`
	PartialFingerprints map[string]any   `json:"partialFingerprints,omitempty"`
	Suppressions        []suppression    `json:"suppressions,omitempty"`
	Fixes               []fix            `json:"fixes,omitempty"`
	Properties          properties       `json:"properties,omitzero"`
}

type location struct {
	PhysicalLocation physicalLocation `json:"physicalLocation"`
}

type physicalLocation struct {
	ArtifactLocation artifactLocation `json:"artifactLocation"`
	Region           region           `json:"region,omitzero"`
}

type region struct {
	StartLine   int     `json:"startLine,omitempty"`
	StartColumn int     `json:"startColumn,omitempty"`
	EndLine     int     `json:"endLine,omitempty"`
	Snippet     snippet `json:"snippet,omitzero"`
}

type snippet struct {
	Text string `json:"text"`
}

type suppression struct {
	Kind          string `json:"kind"`
	Status        string `json:"status,omitempty"`
	Justification string `json:"justification,omitempty"`
}

type fix struct {
	Description message `json:"description"`
}

type message struct {
	Text      string   `json:"text"`
	Markdown  string   `json:"markdown,omitempty"`
	ID        string   `json:"id,omitempty"`
	Arguments []string `json:"arguments,omitempty"`
}

type artifact struct {
	Location artifactLocation `json:"location"`
}

type artifactLocation struct {
	URI       string `json:"uri,omitempty"`
	URIBaseID string `json:"uriBaseId,omitempty"`
	Index     *int   `json:"index,omitempty"`
}

type properties struct {
	Tags             []string `json:"tags,omitempty"`
	SecuritySeverity score    `json:"security-severity,omitempty"`
}

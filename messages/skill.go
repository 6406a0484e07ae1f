package messages

// ListSkills asks a skill registry for the winning skill of each key, by key.
// A project's registry answers with the global skills too.
type ListSkills struct {
	State string `json:"state,omitempty" doc:"Only those in this state, such as active, not_ready or invalid."`
}

// FindSkills asks a skill registry for the skills that fit some words, the best first.
type FindSkills struct {
	Query string `json:"query" doc:"The words."`
	Limit int    `json:"limit,omitempty" doc:"At most this many, up to 1000. Default: 3."`
}

// GetSkill asks a skill registry to describe one skill.
type GetSkill struct {
	Key string `json:"key" doc:"The name of the skill's folder."`
}

// RefreshSkills has a skill registry read its folders again, and show its state.
type RefreshSkills struct{}

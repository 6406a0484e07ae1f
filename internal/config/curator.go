package config

// Curator is the [skills.curator] table.
type Curator struct {
	Enabled          bool `toml:"enabled" doc:"Have a lasting node run the curator, which then asks a model to tidy the skills that agents made."`
	IntervalHours    int  `toml:"interval_hours" max:"100000" doc:"The time between two of those runs."`
	MinIdleHours     int  `toml:"min_idle_hours" min:"0" max:"100000" doc:"How long the node must have had no work before one starts."`
	StaleAfterDays   int  `toml:"stale_after_days" doc:"How long a skill that an agent made may go unused before it is marked stale."`
	ArchiveAfterDays int  `toml:"archive_after_days" doc:"The same, before it is archived."`
}

func defaultCurator() Curator {
	return Curator{IntervalHours: 168, MinIdleHours: 2, StaleAfterDays: 30, ArchiveAfterDays: 90}
}

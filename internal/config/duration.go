package config

import "time"

// Duration is a span of time written as "90s", "24h" or "30d".
type Duration time.Duration

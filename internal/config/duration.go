package config

import (
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a span of time written as "90s", "24h" or "30d".
type Duration time.Duration

// String spells d as a file would, in the largest unit that divides it.
func (d Duration) String() string {
	span := time.Duration(d)
	switch {
	case span == 0:
		return "0"
	case span > day && span%day == 0:
		return strconv.Itoa(int(span/day)) + "d"
	case span%time.Hour == 0:
		return strconv.Itoa(int(span/time.Hour)) + "h"
	case span%time.Minute == 0:
		return strconv.Itoa(int(span/time.Minute)) + "m"
	}
	return span.String()
}

// parseDuration reads what [time.ParseDuration] does, after an optional whole
// number of days. It refuses negative spans.
func parseDuration(text string) (Duration, bool) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	var days time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		n, err := strconv.ParseUint(count, 10, 16)
		if err != nil {
			return 0, false
		}
		if days, text = time.Duration(n)*day, rest; text == "" {
			return Duration(days), true
		}
	}
	span, err := time.ParseDuration(text)
	return Duration(days + span), err == nil && span >= 0 && days+span >= 0
}

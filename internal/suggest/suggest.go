// Package suggest finds the word that a typing mistake probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate nearest to typed, or "" if none is near. Case,
// hyphens and underscores do not count, and ties go to the earlier candidate.
func Closest(typed string, candidates []string) string {
	typed = fold(typed)
	best, bestDistance := "", min(3, 1+len(typed)/4)+1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(typed, fold(candidate)); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Hint ends an error about typed: `did you mean "x"?`, or else the choices.
func Hint[S ~string](typed S, choices []S) string {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	if closest := Closest(string(typed), words); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	if len(words) == 0 {
		return "there are none"
	}
	return "use one of: " + strings.Join(words, ", ")
}

func fold(word string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(word, "_", ""), "-", ""))
}

package ratings

import (
	"math"
	"slices"
)

const z95 = 1.959964

// margins returns half the width of each interval, from the curvature of the
// likelihood. Resampling would call two wins out of two a certainty.
func (t Table) margins(ids []string, strengths []float64) []float64 {
	// Only differences are known, so the information has no inverse. Adding 1/n
	// to each entry gives it one, which is the covariance plus 1/n.
	share := 1 / float64(len(ids))
	information := make([][]float64, len(ids))
	for i, id := range ids {
		information[i] = slices.Repeat([]float64{share}, len(ids))
		for j, other := range ids {
			if i != j {
				chance := strengths[i] / (strengths[i] + strengths[j])
				weight := float64((t[id][other].evidence + 1) * chance * (1 - chance))
				information[i][i] += weight
				information[i][j] -= weight
			}
		}
	}
	invert(information)
	margins := make([]float64, len(ids))
	for i := range margins {
		margins[i] = z95 * Scale / math.Ln10 * math.Sqrt(information[i][i]-share)
	}
	return margins
}

// invert works in place on a matrix that is positive definite, and so needs no pivots.
func invert(m [][]float64) {
	for k, pivot := range m {
		divisor := pivot[k]
		pivot[k] = 1
		for j := range pivot {
			pivot[j] /= divisor
		}
		for i, row := range m {
			if factor := row[k]; i != k {
				row[k] = 0
				for j := range row {
					row[j] -= float64(factor * pivot[j])
				}
			}
		}
	}
}

// Margin returns half the width of the 95% interval of a mean of n values, by
// Student's t. n is 2 or more.
func Margin(deviation float64, n int) float64 {
	df := float64(n - 1)
	t := z95 + (2.3723+(2.8225+(2.5558+1.5895/df)/df)/df)/df
	// The series is poor for the smallest samples.
	if exact := []float64{12.706, 4.303, 3.182}; n-2 < len(exact) {
		t = exact[n-2]
	}
	return t * deviation / math.Sqrt(float64(n))
}

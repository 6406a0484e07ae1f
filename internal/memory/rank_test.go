package memory

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkUnaskedRanking ranks about 100,000 documents whose terms follow Zipf's law.
func BenchmarkUnaskedRanking(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	parts := make([]part, 25)
	for i := range parts {
		var segment builder
		for range segmentDocs {
			terms := make([]term, 60)
			for j := range terms {
				terms[j] = term(zipf.Uint64())
			}
			segment.add(terms)
		}
		parts[i] = newPart(segment.segment())
	}
	s := search{terms: []term{2, 16, 32, 512}, limit: autoHits, unasked: true}
	for b.Loop() {
		if len(s.rank(parts)) == 0 {
			b.Fatal("nothing matched")
		}
	}
}

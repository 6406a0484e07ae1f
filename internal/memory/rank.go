package memory

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"
)

// part is a segment as a search sees it.
type part struct {
	segment
	live, terms int
	// expired is how many of its first documents are no longer kept.
	expired int
}

// search is one BM25 ranking.
type search struct {
	terms []term
	// unwanted are terms that rule a document out.
	unwanted []term
	limit    int
	// unasked marks automatic recall, which takes only what is clearly relevant
	// and has little time.
	unasked bool
	// since, if set, is when the last edit was made that it must see.
	since time.Time
}

// match is a document that a search found.
type match struct {
	part, doc int
	score     float64
}

const (
	saturation, lengthNorm = 1.2, 0.75 // BM25's k1 and b
	// imagined documents match nothing. They keep the few words of a new memory
	// from all seeming common.
	imagined = 20
	// An unasked search reads so many postings: those of the rarest terms, newest first.
	unaskedPostings = 4096
	// spare candidates are scored in full, since what was not read may reorder them.
	spare = 12
	// minEvidence is a little under the weight of one rare word in a new memory.
	minEvidence = 2.0
)

// weighed is a term of the query.
type weighed struct {
	weight float64
	docs   int
	lists  []postings // by part
	read   []bool     // whether that list nominates candidates
}

// ranking is a search under way.
type ranking struct {
	search
	parts      []part
	query      []weighed // rarest first
	weight     float64   // of the whole query
	meanLength float64
}

// rank returns the best matches, best first. Of equal ones the later comes first.
func (s search) rank(parts []part) []match {
	r := ranking{search: s, parts: parts}
	if evidence := r.weigh(); evidence == 0 || s.unasked && !r.relevant(evidence, len(r.query)) {
		return nil
	}
	var matches []match
	for _, m := range r.nominate() {
		evidence, matched := 0.0, 0
		m.score = 0
		for _, t := range r.query {
			if frequency := t.lists[m.part].frequency(m.doc); frequency > 0 {
				m.score += r.score(t.weight, frequency, parts[m.part].length(m.doc))
				evidence, matched = evidence+t.weight, matched+1
			}
		}
		if !s.unasked || r.relevant(evidence, matched) {
			matches = append(matches, m)
		}
	}
	slices.SortFunc(matches, better)
	return matches[:min(len(matches), s.limit)]
}

func better(a, b match) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Or(b.part-a.part, b.doc-a.doc)
}

// relevant reports whether so many terms, of that weight in all, are enough of the
// query. The more terms agree, the less likely it is by chance.
func (r *ranking) relevant(evidence float64, matched int) bool {
	share := evidence / r.weight
	return evidence >= minEvidence && (share >= 0.49 || matched >= 2 && share >= 0.3 || matched >= 5 && share >= 0.2)
}

func (r *ranking) score(weight float64, frequency, length int) float64 {
	f := float64(frequency)
	return weight * f * (saturation + 1) / (f + saturation*(1-lengthNorm+lengthNorm*float64(length)/r.meanLength))
}

// weigh looks the terms up, and returns the weight of those that occur.
func (r *ranking) weigh() (evidence float64) {
	var live, terms int
	for _, p := range r.parts {
		live, terms = live+p.live, terms+p.terms
	}
	r.meanLength = float64(terms) / float64(max(live, 1))
	for _, t := range r.terms {
		w := weighed{lists: make([]postings, len(r.parts)), read: make([]bool, len(r.parts))}
		for i, p := range r.parts {
			w.lists[i] = p.postings().of(t)
			w.docs += w.lists[i].len()
		}
		w.weight = math.Log(float64(live+imagined+1) / (float64(max(w.docs, 1)) + 0.5))
		if r.weight += w.weight; w.docs > 0 {
			r.query, evidence = append(r.query, w), evidence+w.weight
		}
	}
	slices.SortStableFunc(r.query, func(a, b weighed) int { return a.docs - b.docs })
	budget := unaskedPostings
	for _, t := range r.query {
		for i, list := range slices.Backward(t.lists) {
			t.read[i] = budget > 0 || !r.unasked
			budget -= list.len()
		}
	}
	return evidence
}

// tallies are all zero while they are in the pool.
var tallies = sync.Pool{New: func() any { return new([segmentDocs]float64) }}

// nominate returns the best documents by the postings that are read.
func (r *ranking) nominate() (best []match) {
	scores := tallies.Get().(*[segmentDocs]float64)
	var touched []int
	for i, p := range slices.Backward(r.parts) {
		touched = r.tally(i, scores, touched[:0])
		for _, t := range r.unwanted {
			for list := p.postings().of(t); len(list) > 0; list = list[postingBytes:] {
				scores[list.at(0).doc()] = 0
			}
		}
		for _, doc := range touched {
			m, full := match{i, doc, scores[doc]}, len(best) == r.limit+spare
			if scores[doc] = 0; m.score == 0 || doc < p.expired || full && better(m, best[len(best)-1]) > 0 {
				continue
			}
			at, _ := slices.BinarySearchFunc(best, m, better)
			best = slices.Insert(best, at, m)
			best = best[:min(len(best), r.limit+spare)]
		}
	}
	tallies.Put(scores)
	return best
}

// tally scores the documents of one part, and appends their numbers to touched.
func (r *ranking) tally(part int, scores *[segmentDocs]float64, touched []int) []int {
	for _, t := range r.query {
		for list := t.lists[part]; t.read[part] && len(list) > 0; list = list[postingBytes:] {
			p := list.at(0)
			if scores[p.doc()] == 0 {
				touched = append(touched, p.doc())
			}
			scores[p.doc()] += r.score(t.weight, p.frequency(), r.parts[part].length(p.doc()))
		}
	}
	return touched
}

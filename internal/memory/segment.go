package memory

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
)

// segment is an index of documents that are numbered from 0. It never changes, and
// is searched in the form in which it is stored:
//
//	2 bytes       the number of documents
//	2 bytes each  their lengths in terms, 0 for one that is gone
//	6 bytes each  postings, in order
type segment []byte

// posting is a term (32 bits), a document that has it (12) and how often (4).
type posting uint64

const (
	segmentDocs  = 1 << 12
	maxFrequency = 1<<4 - 1
	postingBytes = 6
)

func newPosting(t term, doc, frequency int) posting {
	return posting(t)<<16 | posting(doc)<<4 | posting(frequency)
}

func (p posting) term() term     { return term(p >> 16) }
func (p posting) doc() int       { return int(p>>4) % segmentDocs }
func (p posting) frequency() int { return int(p & maxFrequency) }

// postings are a part of a segment.
type postings []byte

func (l postings) len() int { return len(l) / postingBytes }

func (l postings) at(i int) posting {
	l = l[i*postingBytes:]
	return posting(binary.BigEndian.Uint32(l))<<16 | posting(binary.BigEndian.Uint16(l[4:]))
}

// from returns the postings that do not precede least.
func (l postings) from(least posting) postings {
	return l[sort.Search(l.len(), func(i int) bool { return l.at(i) >= least })*postingBytes:]
}

// of returns the postings of one term.
func (l postings) of(t term) postings {
	if l = l.from(newPosting(t, 0, 0)); len(l) == 0 || l.at(0).term() != t {
		return nil
	}
	l = l[:min(l.len(), segmentDocs)*postingBytes]
	return l[:len(l)-len(l.from(newPosting(t, 0, 0)+1<<16))]
}

// frequency returns how often doc has the term whose postings these are.
func (l postings) frequency(doc int) int {
	if len(l) > 0 {
		if l = l.from(newPosting(l.at(0).term(), doc, 0)); len(l) > 0 && l.at(0).doc() == doc {
			return l.at(0).frequency()
		}
	}
	return 0
}

func (s segment) docs() int          { return int(binary.BigEndian.Uint16(s)) }
func (s segment) length(doc int) int { return int(binary.BigEndian.Uint16(s[2+2*doc:])) }
func (s segment) postings() postings { return postings(s[2+2*s.docs():]) }

// whole reports whether s can be read as a segment of so many documents.
func (s segment) whole(docs int) bool {
	return len(s) >= 2+2*docs && s.docs() == docs && len(s.postings())%postingBytes == 0
}

// size counts the documents that are not gone, and their terms.
func (s segment) size() (live, terms int) {
	for doc := range s.docs() {
		live, terms = live+min(s.length(doc), 1), terms+s.length(doc)
	}
	return live, terms
}

// builder makes a segment of at most segmentDocs documents.
type builder struct {
	lengths  []uint16
	postings []posting
}

// add appends a document, and sorts its terms.
func (b *builder) add(terms []term) *builder {
	slices.Sort(terms)
	b.postings = slices.Grow(b.postings, len(terms))
	for i, t := range terms {
		if i == 0 || terms[i-1] != t {
			b.postings = append(b.postings, newPosting(t, len(b.lengths), 1))
		} else if last := &b.postings[len(b.postings)-1]; last.frequency() < maxFrequency {
			*last++
		}
	}
	b.lengths = append(b.lengths, uint16(min(len(terms), math.MaxUint16)))
	return b
}

// copy appends the documents of s. Those that are gone leave only their numbers.
func (b *builder) copy(s segment, gone func(doc int) bool) *builder {
	base, list := len(b.lengths), s.postings()
	for doc := range s.docs() {
		if b.lengths = append(b.lengths, 0); !gone(doc) {
			b.lengths[base+doc] = uint16(s.length(doc))
		}
	}
	b.postings = slices.Grow(b.postings, list.len())
	for i := range list.len() {
		if p := list.at(i); b.lengths[base+p.doc()] > 0 {
			b.postings = append(b.postings, newPosting(p.term(), base+p.doc(), p.frequency()))
		}
	}
	return b
}

func (b *builder) segment() segment {
	slices.Sort(b.postings)
	s := binary.BigEndian.AppendUint16(make([]byte, 0, 2+2*len(b.lengths)+postingBytes*len(b.postings)), uint16(len(b.lengths)))
	for _, length := range b.lengths {
		s = binary.BigEndian.AppendUint16(s, length)
	}
	for _, p := range b.postings {
		s = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(s, uint32(p.term())), uint16(p))
	}
	return s
}

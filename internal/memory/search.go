package memory

import (
	"cmp"
	"context"
	"slices"

	"lemon/persistence"
)

// Query asks for what one agent remembers of something.
type Query struct {
	Query   string `json:"query" doc:"Words, any of which may match. Required."`
	AgentID string `json:"agentId,omitempty" doc:"The profile whose memory is searched. Default: default."`
	Cwd     string `json:"cwd,omitempty" doc:"Search only the runs of the project that this directory lies in."`
	Limit   int    `json:"limit,omitempty" doc:"At most so many runs, and as many notes, up to 1000. Default: 5."`
}

// Found is the answer to a [Query], best first.
type Found struct {
	Runs  []Hit  `json:"runs"`
	Notes []Note `json:"notes"`
}

// Hit is a document that matches.
type Hit struct {
	Document
	Score float64 `json:"score"`
}

// Search ranks an agent's documents, and apart from them its notes, by BM25.
func (m *Memory) Search(ctx context.Context, q Query) (found Found, err error) {
	q.AgentID = cmp.Or(q.AgentID, defaultAgent)
	settings := m.settings()
	if _, err := settings.Policy(q.AgentID); err != nil { // it names the profiles that there are
		return found, err
	}
	s := search{terms: askedTerms(q.Query), limit: min(cmp.Or(max(q.Limit, 0), 5), 1000)}
	if len(s.terms) == 0 {
		return found, invalid("the query %.60q has no words; give some to look for", q.Query)
	}
	if err := m.ready(ctx, q.Cwd); err != nil {
		return found, err
	}
	if found.Runs, err = m.searchShelves(ctx, s, Filter{AgentID: q.AgentID, Cwd: q.Cwd}.shelves); err != nil {
		return found, err
	}
	found.Notes, err = m.searchNotes(ctx, settings.Workspace(q.AgentID), s, settings.Secrets())
	return found, err
}

// askedTerms falls back on fillers for a query that has nothing else.
func askedTerms(query string) []term {
	telling, filler := queryTerms(query)
	if len(telling) == 0 {
		return filler
	}
	return telling
}

func (m *Memory) searchShelves(ctx context.Context, s search, shelves func(*persistence.Tx) []string) ([]Hit, error) {
	hits := []Hit{}
	err := m.store.View(func(tx *persistence.Tx) error {
		type origin struct {
			shelf string
			from  int
		}
		var parts []part
		var origins []origin
		for _, key := range shelves(tx) {
			shelf, _ := shelvesTable.Get(tx, key)
			if shelf.Version != indexVersion {
				continue
			}
			parts, origins = slices.Grow(parts, len(shelf.Segments)), slices.Grow(origins, len(shelf.Segments))
			for _, r := range shelf.Segments {
				p, err := m.load(tx, r)
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				p.expired = shelf.First - r.From
				parts, origins = append(parts, p), append(origins, origin{key, r.From})
			}
		}
		for _, match := range s.rank(parts) {
			o := origins[match.part]
			if d, found := documentsTable.Get(tx, placeOf(o.shelf, o.from+match.doc)); found {
				hits = append(hits, Hit{d, match.score})
			}
		}
		return nil
	})
	return hits, err
}

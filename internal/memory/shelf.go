package memory

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"lemon/messages"
	"lemon/persistence"
)

// The store's tables. Segments, and a shelf's index, can be made again from the documents.
var (
	documentsTable = persistence.NewTable[Document]("memory")                 // by shelf and number
	placesTable    = persistence.NewTable[string]("memory-ids")               // document ID to that key
	shelvesTable   = persistence.NewTable[shelf]("memory-shelves")            // by agent and project
	segmentsTable  = persistence.NewTable[persistence.Raw]("memory-segments") // by a random ID
	cursorTable    = persistence.NewTable[int]("memory-cursor")               // one row: the last receipt read
)

const (
	cursorKey = "receipts"
	// indexVersion changes with the terms of a text or the form of a segment.
	indexVersion = 1
	// fanIn segments of one size are merged into one.
	fanIn = 8
	// batchDocs is how many documents of any size one commit can hold.
	batchDocs = 48
)

// shelf is one project of one agent. Its documents are numbered as they arrive, and
// those that are kept lie from First up to Next.
type shelf struct {
	First    int   `json:"first"`
	Next     int   `json:"next"`
	Count    int   `json:"count"`
	NewestMs int64 `json:"newestMs"`

	Version int `json:"version"`
	// Segments cover the documents up to Indexed, with no gap.
	Indexed  int   `json:"indexed"`
	Segments []ref `json:"segments"`
}

// ref is a stored segment of so many Docs, which begin with the one numbered From.
type ref struct {
	ID   string `json:"id"`
	From int    `json:"from"`
	Docs int    `json:"docs"`
}

func (s shelf) stale() bool { return s.Version != indexVersion || s.Indexed < s.Next }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}

func agentPrefix(agent string) string       { return digest(agent) + "." }
func shelfKey(agent, project string) string { return agentPrefix(agent) + digest(project) }
func placeOf(shelf string, n int) string    { return shelf + "/" + persistence.Ordinal(n) }

func splitPlace(place string) (shelf string, n int) {
	shelf, ordinal, _ := strings.Cut(place, "/")
	n, _ = strconv.Atoi(ordinal)
	return shelf, n
}

func newPart(s segment) part {
	live, terms := s.size()
	return part{segment: s, live: live, terms: terms}
}

func (s segment) bytes() int { return len(s) + 128 }

// load returns a segment. An ID is never used twice, so the cache cannot be stale.
func (m *Memory) load(tx *persistence.Tx, r ref) (part, error) {
	if p, found := m.segments.get(r.ID); found {
		return p, nil
	}
	raw, _ := segmentsTable.Get(tx, r.ID)
	if !segment(raw).whole(r.Docs) {
		return part{}, messages.Errorf(messages.CodeInternal, "memory's index is damaged; rebuild it with `lemon memory reindex`")
	}
	p := newPart(segment(raw))
	m.segments.put(r.ID, p)
	return p, nil
}

// edit is the changes that one transaction makes to one shelf.
type edit struct {
	shelf
	m     *Memory
	tx    *persistence.Tx
	key   string
	fresh map[string]segment // not stored until save, as most are merged before it
}

func (m *Memory) edit(tx *persistence.Tx, key string) *edit {
	e := &edit{m: m, tx: tx, key: key, fresh: map[string]segment{}}
	if e.shelf, _ = shelvesTable.Get(tx, key); e.Version != indexVersion {
		e.dropIndex()
	}
	return e
}

// indexed is a document with its segment, which is made before the store is held up.
type indexed struct {
	Document
	segment segment
}

func index(d Document) indexed {
	terms := append(termsOf(d.text()), sessionTerm(d.SessionKey))
	if d.Scripted {
		terms = append(terms, scriptedTerm())
	}
	return indexed{d, new(builder).add(terms).segment()}
}

func (e *edit) add(d indexed) {
	e.NewestMs = max(e.NewestMs, e.m.now().UnixMilli())
	d.IngestedAtMs = e.NewestMs
	documentsTable.Put(e.tx, placeOf(e.key, e.Next), d.Document)
	placesTable.Put(e.tx, d.ID, placeOf(e.key, e.Next))
	if e.Next, e.Count = e.Next+1, e.Count+1; e.Indexed == e.Next-1 {
		e.extend(d.segment)
	}
}

// extend indexes the next document.
func (e *edit) extend(s segment) {
	e.Segments = append(e.Segments, e.keep(e.Indexed, s))
	e.Indexed++
	for at := len(e.Segments) - fanIn; at >= 0; at = len(e.Segments) - fanIn {
		if docs := e.Segments[at].Docs; docs != e.Segments[len(e.Segments)-1].Docs || docs*fanIn > segmentDocs {
			return
		}
		e.rewrite(at, len(e.Segments), nil)
	}
}

func (e *edit) keep(from int, s segment) ref {
	r := ref{ID: rand.Text()[:16], From: from, Docs: s.docs()}
	e.fresh[r.ID] = s
	return r
}

func (e *edit) discard(r ref) {
	if e.fresh[r.ID] == nil {
		segmentsTable.Delete(e.tx, r.ID)
		e.m.segments.drop(r.ID)
	}
	delete(e.fresh, r.ID)
}

// rewrite makes one segment of those from i up to j, without the documents that
// have expired or are gone. If one is damaged, the whole index is left to be rebuilt.
func (e *edit) rewrite(i, j int, gone []int) {
	var b builder
	for _, r := range e.Segments[i:j] {
		s := e.fresh[r.ID]
		if s == nil {
			p, err := e.m.load(e.tx, r)
			if err != nil {
				e.dropIndex()
				return
			}
			s = p.segment
		}
		b.copy(s, func(doc int) bool { return r.From+doc < e.First || slices.Contains(gone, r.From+doc) })
		e.discard(r)
	}
	e.Segments = slices.Replace(e.Segments, i, j, e.keep(e.Segments[i].From, b.segment()))
}

func (e *edit) dropIndex() {
	for _, r := range e.Segments {
		e.discard(r)
	}
	e.Version, e.Indexed, e.Segments = indexVersion, e.First, nil
}

// indexSome indexes documents that the index lacks.
func (e *edit) indexSome() {
	for n := 0; n < fanIn*fanIn && e.Indexed < e.Next; n++ {
		if d, found := documentsTable.Get(e.tx, placeOf(e.key, e.Indexed)); found {
			e.extend(index(d).segment)
		} else {
			e.extend(new(builder).add(nil).segment())
		}
	}
}

func (e *edit) delete(n int, d Document) {
	documentsTable.Delete(e.tx, placeOf(e.key, n))
	placesTable.Delete(e.tx, d.ID)
	e.Count--
}

// forget deletes documents, and their terms from the index.
func (e *edit) forget(numbers []int) (count int) {
	for _, n := range numbers {
		if d, found := documentsTable.Get(e.tx, placeOf(e.key, n)); found {
			e.delete(n, d)
			count++
		}
	}
	for i, r := range e.Segments {
		// A damaged segment drops them all.
		if e.Segments != nil && slices.ContainsFunc(numbers, func(n int) bool { return r.From <= n && n < r.From+r.Docs }) {
			e.rewrite(i, i+1, numbers)
		}
	}
	return count
}

// trim applies retention to at most budget of the oldest documents.
func (e *edit) trim(keep retention, budget int) {
	for ; budget > 0 && e.First < e.Next; budget-- {
		if d, found := documentsTable.Get(e.tx, placeOf(e.key, e.First)); found {
			if keep.allows(e.shelf, d) {
				break
			}
			e.delete(e.First, d)
		}
		e.First++
	}
	for len(e.Segments) > 0 && e.Segments[0].From+e.Segments[0].Docs <= e.First {
		e.discard(e.Segments[0])
		e.Segments = e.Segments[1:]
	}
	e.Indexed = max(e.Indexed, e.First)
}

func (e *edit) save() {
	if e.Count == 0 {
		e.dropIndex()
		shelvesTable.Delete(e.tx, e.key)
		return
	}
	for id, s := range e.fresh {
		segmentsTable.Put(e.tx, id, persistence.Raw(s))
	}
	shelvesTable.Put(e.tx, e.key, e.shelf)
}

// shelve stores the documents whose IDs are new, and says what became of each.
func (m *Memory) shelve(tx *persistence.Tx, docs []indexed, keep retention) []string {
	results, edits := make([]string, len(docs)), map[string]*edit{}
	for i, d := range docs {
		if old, _, found := find(tx, d.ID); found {
			if results[i] = Conflict; old.same(d.Document) {
				results[i] = Unchanged
			}
			continue
		}
		key := shelfKey(d.AgentID, d.WorkspaceKey)
		if edits[key] == nil {
			edits[key] = m.edit(tx, key)
		}
		edits[key].add(d)
		results[i] = Created
	}
	for _, e := range edits {
		e.trim(keep, len(docs)+1)
		e.save()
	}
	return results
}

// find returns a document by its ID, or by that of its run.
func find(tx *persistence.Tx, id string) (d Document, place string, found bool) {
	if place, found = placesTable.Get(tx, clip(id, labelBytes)); found {
		d, found = documentsTable.Get(tx, place)
	} else if strings.HasPrefix(id, runPrefix) {
		return find(tx, idOf(id))
	}
	return d, place, found
}

package sessions

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"lemon/actors"
	"lemon/internal/config"
	"lemon/internal/history"
	"lemon/messages"
)

// Window draws a session as a chat window shows it. It remembers what it drew, so that
// each entry is read and masked once. It is for one goroutine at a time.
type Window struct {
	service  *Service
	limit    int
	settings *config.User // whose secrets are masked in stored

	// stored is the end of the branch that ends at leaf, in a history of so many entries.
	stored   []Message
	more     bool
	id, leaf string
	entries  int
	tokens   int
}

// View is what a [Window] shows. Its Messages are shared, and must not be changed.
type View struct {
	// Detail has only what needs no reading of the whole history.
	Detail
	Messages      []Message
	More          bool
	ContextTokens int
}

// Window returns one on the newest so many messages.
func (s *Service) Window(limit int) *Window {
	return &Window{service: s, limit: pageSize(limit, 50, 200)}
}

// Draw returns the messages of a scene, followed by those that events tell of.
func (w *Window) Draw(scene *actors.Scene, events []messages.Event) (View, error) {
	s := w.service
	m := s.masker()
	if err := w.catchUp(m, scene.Session); err != nil {
		return View{}, err
	}
	page := page(slices.Clone(w.stored))
	if !scene.Prompted {
		page.closeCalls()
	}
	page.addPrompts(m, scene.Prompts)
	page.addEvents(m, scene.Active, events)
	page.addPrompts(m, scene.Steers)
	shown, more := fit(page, w.limit)
	// A result makes no sense without its call.
	if first := slices.IndexFunc(shown, func(m Message) bool { return m.Role != RoleResult }); first > 0 {
		shown, more = shown[first:], true
	}
	view := View{Detail: Detail{Session: s.describe(m, scene.Session)}, Messages: append([]Message{}, shown...), More: more || w.more, ContextTokens: w.tokens}
	err := s.addModel(&view.Detail)
	return view, err
}

// catchUp reads the history back from its leaf, until that meets what is drawn already.
func (w *Window) catchUp(m masker, session actors.Session) error {
	if settings := w.service.settings(); settings != w.settings || session.ID != w.id {
		*w = Window{service: w.service, limit: w.limit, settings: settings, id: session.ID}
	}
	if session.Entries == w.entries {
		return nil
	}
	var added []Message
	leaf, more, bytes, tokens := "", false, 0, -1
	for stored, err := range history.Back(w.service.reader(session), session.Entries) {
		if err != nil {
			return err
		}
		e := entry(stored)
		if leaf = cmp.Or(leaf, e.ID); e.ID == w.leaf {
			slices.Reverse(added)
			w.keep(slices.Concat(w.stored, added), w.more, leaf, session.Entries)
			if tokens >= 0 {
				w.tokens = tokens
			}
			return nil
		}
		if tokens < 0 {
			tokens = e.contextTokens()
		}
		if e.role() == "" {
			continue
		}
		if more = len(added) == w.limit || bytes > windowBytes; more {
			break
		}
		added = append(added, m.shown(e))
		bytes += added[len(added)-1].size()
	}
	slices.Reverse(added)
	w.keep(added, more, leaf, session.Entries)
	w.tokens = max(tokens, 0)
	return nil
}

func (w *Window) keep(stored []Message, more bool, leaf string, entries int) {
	w.stored, w.more = fit(stored, w.limit)
	w.more, w.leaf, w.entries = w.more || more, leaf, entries
}

// contextTokens is what the context held after this entry, or -1 if the entry does not tell.
func (e entry) contextTokens() int {
	used := e.Message.Usage
	if tokens := used.Input + used.CacheRead + used.CacheWrite + used.Output; tokens > 0 || e.role() == RoleSummary {
		return tokens
	}
	return -1
}

// Mask hides the secrets in a text.
func (s *Service) Mask(text string) string { return s.masker().text(text) }

// MaskDraft is Mask for a text that is still being written. Half of a secret has no
// shape, so it holds back the end of a last word that may turn out to be one.
func (s *Service) MaskDraft(text string) string {
	const harmless = 12
	start := strings.LastIndexFunc(text, func(c rune) bool { return c <= ' ' || c > unicode.MaxASCII })
	for start++; start < len(text) && text[start] > unicode.MaxASCII; {
		start++
	}
	if word := text[start:]; len(word) > harmless && strings.ContainsAny(word, "0123456789") {
		text = text[:start+harmless]
	}
	return s.Mask(text)
}

// page is messages, to which those that are not stored are added.
type page []Message

func (p *page) add(id string, message Message) {
	message.ID, message.Pending = id, true
	message.unwrap()
	message.abridge()
	*p = append(*p, message)
}

func (p *page) addPrompts(m masker, prompts []actors.Prompt) {
	for _, prompt := range prompts {
		p.add(prompt.RunID, Message{Role: RoleUser, Content: m.text(prompt.Text), Images: prompt.Images, RunID: prompt.RunID, TimestampMs: prompt.AcceptedAtMs})
	}
}

// asking returns where the message is that the trailing results answer, or -1 if it is not the model's.
func (p page) asking() int {
	for i, message := range slices.Backward(p) {
		if message.Role == RoleAssistant {
			return i
		} else if message.Role != RoleResult {
			break
		}
	}
	return -1
}

// closeCalls answers the calls that an ended run left open, as the next run will.
func (p *page) closeCalls() {
	at := p.asking()
	if at < 0 {
		return
	}
	asking := (*p)[at]
	for _, call := range asking.Calls {
		if !slices.ContainsFunc((*p)[at:], func(m Message) bool { return m.CallID == call.ID }) {
			p.add(asking.ID+"/"+call.ID, Message{
				Role: RoleResult, CallID: call.ID, Tool: call.Name, IsError: true, TimestampMs: asking.TimestampMs,
				Content: "outcome unknown: the run that made this call ended before it had a result",
			})
		}
	}
}

func (p *page) addEvents(m masker, run *messages.Run, events []messages.Event) {
	thinking := ""
	for _, event := range events {
		id := fmt.Sprint(run.RunID, "/", event.Seq)
		said := Message{Role: RoleAssistant, Model: run.Model, TimestampMs: run.StartedAtMs}
		switch {
		case event.Type == messages.EventThinking:
			thinking = event.Text
		case event.Type == messages.EventSaid:
			said.Content, said.Thinking = m.text(event.Text), m.text(thinking)
			p.add(id, said)
		case event.Call != nil:
			if p.asking() < 0 {
				p.add(id+"/call", said)
			}
			call := m.call(event)
			if asking := &(*p)[p.asking()]; !slices.ContainsFunc(asking.Calls, func(c Call) bool { return c.ID == call.ID }) {
				asking.Calls = append(slices.Clip(asking.Calls), call)
			}
			if event.Type == messages.EventToolEnded {
				p.add(id, Message{Role: RoleResult, CallID: call.ID, Tool: call.Name, IsError: event.Failed, Content: m.text(event.Text), TimestampMs: run.StartedAtMs})
			}
		}
	}
}

func (m masker) call(event messages.Event) Call {
	arguments := event.Arguments
	if len(arguments) == 0 {
		arguments = string(encode(map[string]string{"summary": event.Call.Summary}))
	}
	return Call{ID: m.text(event.Call.ID), Name: m.text(event.Call.Tool), Arguments: m.arguments([]byte(arguments))}
}

// Arguments returns those of an event's call, masked. Where the event has none, it has its summary.
func (s *Service) Arguments(event messages.Event) string { return s.masker().call(event).Arguments }

package channels

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"lemon/messages"
	"lemon/persistence"
)

// Posting is a message that the owner sends, with no run.
type Posting struct {
	To             string   `json:"to" doc:"CHANNEL:PEER, CHANNEL:PEER:THREAD, a chat's route, or CHANNEL for its default chat. Required."`
	Text           string   `json:"text,omitempty" doc:"Markdown."`
	Subject        string   `json:"subject,omitempty" doc:"A mail's subject, and elsewhere a first line in bold."`
	ReplyTo        string   `json:"replyTo,omitempty" doc:"The platform's ID of the message that it answers."`
	Files          []string `json:"files,omitempty" doc:"Absolute paths on the node, up to 10. They are copied at once."`
	IdempotencyKey string   `json:"idempotencyKey,omitempty" doc:"The same key sends nothing again for 30 days; with another message it is refused."`
	WaitMs         int      `json:"waitMs,omitempty" doc:"How long to wait for it to be delivered. Default: not at all."`
	DryRun         bool     `json:"dryRun,omitempty" doc:"Only check it, and count its parts."`
}

// How far a [Posting] has come.
const (
	Checked = "checked"
	// Queued means that it is on disk, and goes out whenever a node runs.
	Queued       = "queued"
	Delivered    = "delivered"
	NotDelivered = "undelivered"
)

// Posted is what became of a [Posting].
type Posted struct {
	Chat    Chat   `json:"chat"`
	Status  string `json:"status"`
	Parts   int    `json:"parts"`
	Problem string `json:"problem,omitempty"`
}

// Locate returns the chat that [Posting.To] names.
func (h *Hub) Locate(to string) (chat Chat, err error) {
	name, target, _ := strings.Cut(strings.TrimSpace(to), ":")
	c, err := h.findOn(strings.ToLower(name))
	if err != nil {
		return chat, err
	}
	if c.Traits.Ingress || c.Traits.Machine {
		return chat, messages.Errorf(messages.CodeUsage, "%s has no chats; choose another channel", c.Name)
	}
	if chat, err = ParseChat(to); err == nil {
		return chat, nil
	}
	if target = cmp.Or(target, c.setup().Home); target == "" {
		return c.onlyOwner()
	}
	err = c.borrow(func(adapter Adapter) (err error) {
		chat, err = adapter.Locate(target)
		return err
	})
	if err != nil {
		return chat, messages.Errorf(messages.CodeUsage, "%s", c.explain(err))
	}
	return c.own(chat), nil
}

// onlyOwner returns the DM of the one sender who is paired.
func (c *channel) onlyOwner() (Chat, error) {
	all, err := c.Pairings()
	var chats []Chat
	for _, p := range all {
		if p.Paired && p.Channel == c.Name && p.Chat.Kind == DM {
			chats = append(chats, p.Chat.whole())
		}
	}
	if len(chats) != 1 {
		return Chat{}, cmp.Or(err, error(messages.Errorf(messages.CodeUsage, "%s has no default chat; name one, as in %[1]s:ID. `lemon send --list` shows some", c.Name)))
	}
	return chats[0], nil
}

// Send stores a message in the outbox, and waits for it as long as it is told to.
func (h *Hub) Send(ctx context.Context, p Posting) (Posted, error) {
	chat, err := h.Locate(p.To)
	if err != nil {
		return Posted{}, err
	}
	c, _ := h.find(chat.Channel)
	key := "send/" + Digest(cmp.Or(p.IdempotencyKey, rand.Text()))
	was, _, err := read(h.Store, handledTable, key)
	if err != nil {
		return Posted{}, err
	}
	ids, said := was.Letters, Digest(append([]string{chat.String(), p.Text, p.Subject, p.ReplyTo}, p.Files...)...)
	if !was.Done {
		letters, err := c.prepare(chat, key, p)
		if p.DryRun || err != nil {
			for _, l := range letters {
				unspool(l.Files)
			}
			return Posted{Chat: chat, Status: Checked, Parts: len(letters)}, err
		}
		ids, err = c.post(key, letters, func(tx *persistence.Tx) error {
			handledTable.Put(tx, key+"/said", handled{AtMs: nowMs(), Pinned: &said})
			return c.hasRoom(tx)
		})
		if err != nil {
			return Posted{}, err
		}
	}
	if first, _, _ := read(h.Store, handledTable, key+"/said"); first.Pinned != nil && *first.Pinned != said {
		return Posted{}, messages.Errorf(messages.CodeKeyConflict, "the idempotency key %.60q was used for another message, so this one is not sent; use a new key", p.IdempotencyKey)
	}
	if _, err := h.running(ctx, c.Name); err != nil {
		return Posted{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.WaitMs)*time.Millisecond)
	defer cancel()
	posted := Posted{Chat: chat, Parts: len(ids)}
	err = h.news.Await(ctx, func() (bool, error) {
		err := h.Store.View(func(tx *persistence.Tx) error { return posted.trace(tx, ids) })
		if now := c.health.get(); posted.Status == Queued && now.State == Failing {
			posted.Problem = cmp.Or(posted.Problem, now.Problem)
		}
		return posted.Status != Queued, err
	})
	return posted, ignore(err, context.DeadlineExceeded)
}

func (c *channel) prepare(chat Chat, key string, p Posting) ([]letter, error) {
	switch {
	case strings.TrimSpace(p.Text+p.Subject) == "" && len(p.Files) == 0:
		return nil, messages.Errorf(messages.CodeUsage, "the message is empty; give it text or a file")
	case len(p.Text) > maxAnswerBytes:
		return nil, messages.Errorf(messages.CodeUsage, "the text has %d bytes, over the limit of %d; attach it as a file", len(p.Text), maxAnswerBytes)
	case len(p.Files) > 0 && c.Traits.Files == 0:
		return nil, messages.Errorf(messages.CodeUsage, "%s takes no files; send only text", c.Name)
	case len(p.Files) > maxFiles:
		return nil, messages.Errorf(messages.CodeUsage, "there are %d files; send at most %d at once", len(p.Files), maxFiles)
	}
	if err := c.Store.CheckRoom(); err != nil {
		return nil, messages.Errorf(messages.CodeDiskFull, "%v", err)
	}
	d := draft{Chat: chat, Key: key, Markdown: p.Text, Subject: c.settings().Masker().Mask(p.Subject), ReplyTo: p.ReplyTo}
	if strings.TrimSpace(p.Text) == "" && c.Traits.Limit == 0 {
		d.Markdown = p.Subject
	}
	for i, path := range p.Files {
		file, err := "", errors.New("its path is not absolute")
		if filepath.IsAbs(path) {
			file, err = c.spool(rand.Text(), i, path)
		}
		if err != nil {
			unspool(d.Files)
			return nil, messages.Errorf(messages.CodeUsage, "cannot attach %s: %v; nothing was sent", path, err)
		}
		d.Files = append(d.Files, file)
	}
	return c.compose(d), nil
}

func (c *channel) hasRoom(tx *persistence.Tx) error {
	user := c.Config.Latest()
	if backlog, _ := countsTable.Get(tx, backlogKey(c.Name)); backlog >= user.Gateway.Outbox.Capacity {
		return messages.Errorf(messages.CodeUnavailable, "%d messages already wait on %s; `lemon channels` says why, and [gateway.outbox] capacity is the limit", backlog, c.Name)
	}
	return nil
}

// trace finds how far some letters have come.
func (p *Posted) trace(tx *persistence.Tx, ids []int) error {
	p.Status, p.Problem = Delivered, ""
	for _, id := range ids {
		fate, gaveUp := handledTable.Get(tx, fateKey(id))
		ordinal := id
		if len(fate.Letters) > 0 {
			ordinal = fate.Letters[0]
		}
		if l, waits := outboxTable.Get(tx, letterKey(p.Chat.Channel, ordinal)); waits {
			p.Status, p.Problem = Queued, l.Problem
			return nil
		}
		if l, lost := undeliveredTable.Get(tx, persistence.Ordinal(id)); lost || gaveUp && ordinal == id {
			p.Status, p.Problem = NotDelivered, cmp.Or(l.Problem, "it was given up, and has been dropped")
		}
	}
	return nil
}

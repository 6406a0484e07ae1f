package actors

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"lemon/messages"
	"lemon/persistence"
	"lemon/supervisors"
)

// scheduler hands out slots, first come first served. Claims and releases are
// idempotent, so whoever restarts just makes them again.
type scheduler struct {
	*Runtime
	held    map[string]struct{} // by run ID
	waiting []claimant
}

type (
	// claim is answered when the run has a slot.
	claim struct {
		run string
		// returning marks a run that has had a slot, and so goes before those that have not.
		returning bool
	}
	release struct{ run string }
)

type claimant struct {
	claim
	answer func(any, error)
}

type schedulerState struct {
	Slots   int      `json:"slots"`
	Running []string `json:"running"`
	Waiting []string `json:"waiting"`
}

var (
	errNoLongerWanted = errors.New("the run ended while it waited for a slot")
	errReleased       = errors.New("the run's place in line was given up")
)

// claim returns nil when the run has a slot. If ctx ends first, the run keeps
// its place in line.
func (r *Runtime) claim(ctx context.Context, request claim) error {
	r.claiming.Store(request.run, nil)
	defer r.claiming.Delete(request.run)
	for {
		_, err := r.call(ctx, schedulerName, request)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !errors.Is(err, supervisors.ErrUnknown) && !errors.Is(err, errReleased) {
			return err
		}
	}
}

// release frees a run's slot, or its place in line. A scheduler that is not
// there to hear it reads the same from the store when it starts.
func (r *Runtime) release(run string) { r.tree.Lookup(schedulerName).Send(release{run}) }

// Start gives each live run its slot back, unless it has lent it or is asking for one.
func (s *scheduler) Start(*supervisors.Context) error {
	s.held = map[string]struct{}{}
	conversations := s.tree.Lookup(conversationsName)
	if conversations == nil {
		return nil
	}
	return s.store.View(func(tx *persistence.Tx) error {
		for _, conversation := range conversations.Snapshot().Children {
			for _, grain := range conversation.Children {
				if id, isRun := strings.CutPrefix(grain.Name, runKind+"/"); isRun {
					_, asking := s.claiming.Load(id)
					if rec, found := runsTable.Get(tx, id); found && !asking && !rec.Status.Ended() && rec.WaitingFor == nil {
						s.held[id] = struct{}{}
					}
				}
			}
		}
		return nil
	})
}

func (s *scheduler) Receive(ctx *supervisors.Context, message any) (any, error) {
	switch message := message.(type) {
	case claim:
		s.line(claimant{message, ctx.Defer()})
	case release:
		delete(s.held, message.run)
		if at := s.place(message.run); at >= 0 {
			s.waiting[at].answer(nil, errReleased)
			s.waiting = slices.Delete(s.waiting, at, at+1)
		}
	case messages.Inspect:
		state := schedulerState{Slots: s.limits.Slots, Running: orEmpty(slices.Sorted(maps.Keys(s.held))), Waiting: []string{}}
		for _, waiter := range s.waiting {
			state.Waiting = append(state.Waiting, waiter.run)
		}
		return state, nil
	}
	for len(s.waiting) > 0 && len(s.held) < s.limits.Slots {
		s.held[s.waiting[0].run] = struct{}{}
		s.waiting[0].answer(nil, nil)
		s.waiting = slices.Delete(s.waiting, 0, 1)
	}
	return nil, nil
}

func (s *scheduler) line(waiter claimant) {
	if _, has := s.held[waiter.run]; has {
		waiter.answer(nil, nil)
	} else if at := s.place(waiter.run); at >= 0 {
		earlier := s.waiting[at].answer
		s.waiting[at].answer = func(reply any, err error) {
			earlier(reply, err)
			waiter.answer(reply, err)
		}
	} else if err := s.checkWanted(waiter.run); err != nil {
		waiter.answer(nil, err)
	} else {
		at := len(s.waiting)
		for waiter.returning && at > 0 && !s.waiting[at-1].returning {
			at--
		}
		s.waiting = slices.Insert(s.waiting, at, waiter)
	}
}

// checkWanted refuses a claim that comes after the receipt, as no release would follow it.
func (s *scheduler) checkWanted(run string) error {
	rec, found, err := read(s.store, runsTable, run)
	if err == nil && (!found || rec.Status.Ended()) {
		return errNoLongerWanted
	}
	return err
}

func (s *scheduler) place(run string) int {
	return slices.IndexFunc(s.waiting, func(waiter claimant) bool { return waiter.run == run })
}

package cron

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"lemon/internal/automation"
	"lemon/messages"
	"lemon/persistence"
)

// Add stores a job, under a new ID if id is "". If that ID has a job, it changes
// nothing and returns that one, so a caller that fixes the ID may call it again.
func (s *Service) Add(id string, spec Spec, by automation.Creator) (job Job, created bool, err error) {
	if job, err = s.read(id); err == nil {
		return job, false, nil
	}
	if job, err = s.Draft(id, spec, by); err != nil {
		return job, false, err
	}
	if by.SessionKey != "" {
		if own, err := s.List(func(j Job) bool { return j.madeBy(by) && !j.Spent }); err != nil || len(own) >= maxOwnJobs {
			return job, false, cmp.Or(err, usagef("there are %d jobs here already; remove one first", maxOwnJobs))
		}
	}
	// A job that had this ID may not have been swept up yet.
	if err := s.sweepUp(context.Background(), job.ID); err != nil {
		s.Log.Warn().Err(err).Str("job", job.ID).Msg("a removed job's sessions are left behind")
	}
	var did Audit
	err = s.Change(itemOf(job.ID), func(tx *persistence.Tx) error {
		if _, taken := jobsTable.Get(tx, job.ID); taken {
			return nil
		}
		all, _ := stateTable.Get(tx, stateKey)
		if all.Jobs++; all.Jobs > maxJobs {
			return usagef("the node has %d jobs already; remove one first", maxJobs)
		}
		created, did = true, s.audit(tx, "created", job.ID)
		stateTable.Put(tx, stateKey, all)
		jobsTable.Put(tx, job.ID, job)
		return nil
	})
	if err == nil {
		job, err = s.read(job.ID)
		s.reportChange(did, job)
	}
	return job, created, err
}

// Update changes a job's spec. A new schedule counts from now, and a job that is
// resumed does not catch up.
func (s *Service) Update(id string, edit func(*Spec) error) (Job, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	was, err := s.Get(id)
	if err != nil {
		return was, err
	}
	draft := was
	if err := edit(&draft.Spec); err != nil {
		return was, err
	}
	anew := draft.Schedule != was.Schedule || draft.Timezone != was.Timezone
	if old, err := s.scheduleOf(was); err != nil || !old.Once() {
		anew = anew || was.Spent && was.Once && !draft.Once
	} else if anew && draft.Once == was.Once {
		draft.Once = false // it came from the schedule
	}
	// A job can be paused whatever has become of what it names.
	paused := was.Spec
	if paused.Paused = true; reflect.DeepEqual(draft.Spec, paused) {
		draft.Spec, err = draft.normal()
	} else {
		draft, err = s.vet(draft, anew)
	}
	if err != nil {
		return was, err
	}
	return s.amend(was.ID, editing(was.Spec, draft.Spec), func(_ *persistence.Tx, job *Job) error {
		fromMs := s.NowMs()
		if anew {
			fromMs = draft.AnchorMs // its first time may have come since
			job.AnchorMs, job.AnchorZone, job.CursorZone, job.Spent = draft.AnchorMs, draft.AnchorZone, draft.CursorZone, false
		}
		if anew || job.Paused && !draft.Paused && !draft.Once {
			if job.CursorMs = max(job.CursorMs, fromMs); job.CursorMs-s.NowMs() > farAhead.Milliseconds() {
				job.AnchorMs, job.CursorMs = min(job.AnchorMs, s.NowMs()), s.NowMs()
			}
		}
		if job.Spec = draft.Spec; !job.Paused {
			job.Problem = ""
		}
		return nil
	})
}

func (s *Service) amend(id, action string, change func(*persistence.Tx, *Job) error) (Job, error) {
	var did Audit
	err := s.Change(itemOf(id), func(tx *persistence.Tx) error {
		job, found := jobsTable.Get(tx, id)
		if !found {
			return noSuchJob(id)
		}
		err := change(tx, &job)
		jobsTable.Put(tx, id, job)
		did = s.audit(tx, action, id)
		return err
	})
	if err != nil {
		return Job{}, err
	}
	job, err := s.read(id)
	s.reportChange(did, job)
	return job, err
}

// Remove deletes a job with its history and notes, and stops its run.
func (s *Service) Remove(ctx context.Context, id string) (Job, error) {
	job, err := s.Get(id)
	if err != nil {
		return job, err
	}
	var did Audit
	err = s.Change(itemOf(job.ID), func(tx *persistence.Tx) error {
		if stored, found := jobsTable.Get(tx, job.ID); found {
			job.Open = stored.Open
			drop(tx, stored)
			did = s.audit(tx, "deleted", job.ID)
		}
		return nil
	})
	if err == nil {
		s.reportChange(did, job)
	}
	for _, run := range job.Open {
		err = cmp.Or(err, s.halt(ctx, run))
	}
	return job, err
}

// drop deletes a job. Its next step deletes what it leaves.
func drop(tx *persistence.Tx, job Job) {
	for _, run := range job.Open {
		run.Status = Aborted
		record(tx, &job, run)
	}
	all, _ := stateTable.Get(tx, stateKey)
	all.Jobs--
	stateTable.Put(tx, stateKey, all)
	jobsTable.Delete(tx, job.ID)
	outputsTable.Delete(tx, job.ID)
}

// RunNow runs a job by hand, paused or not, once for each key.
func (s *Service) RunNow(id, key string) (run Run, err error) {
	job, err := s.Get(id)
	if err = cmp.Or(err, s.NeedsNode("running a job")); err != nil {
		return run, err
	}
	run = newRun(job, ByHand, s.NowMs(), cmp.Or(key, automation.NewID(ByHand)))
	_, err = s.amend(job.ID, "run_requested", func(tx *persistence.Tx, job *Job) error {
		if known := slices.DeleteFunc(runsOf(tx, *job), func(r Run) bool { return r.ID != run.ID }); len(known) > 0 {
			run = known[0]
		} else if len(job.Open) > 0 {
			return messages.Errorf(messages.CodeConflict, "%s is still at %s; wait for that, or end it with `lemon cron abort %[1]s`", job.ID, job.Open[0].ID)
		} else {
			job.Open = []Run{run}
		}
		return nil
	})
	return run, err
}

// Abort ends what a job has open.
func (s *Service) Abort(id string) (Job, error) {
	job, err := s.Get(id)
	if err != nil {
		return job, err
	}
	return s.amend(job.ID, "abort_requested", func(_ *persistence.Tx, job *Job) error {
		if len(job.Open) == 0 {
			return messages.Errorf(messages.CodeConflict, "%s is not running; `lemon cron runs %[1]s` shows how its last run ended", job.ID)
		}
		for i := range job.Open {
			job.Open[i].Stopping = cmp.Or(job.Open[i].Stopping, Aborted)
		}
		return nil
	})
}

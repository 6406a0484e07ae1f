package node_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"lemon/internal/ai/aitest"
	"lemon/internal/controlplane"
	"lemon/messages"
)

// outage is a delegated run that is in the middle of an endless command, with a
// local run waiting behind it.
type outage struct {
	t               *testing.T
	laptop, builder *process
	pid             atomic.Int64
	run, follower   string
}

// probe is the laptop's model. It says whether the command lives when it is asked.
func (o *outage) probe(aitest.Request) aitest.Reply {
	return aitest.Say(fmt.Sprint("alive: ", alive(int(o.pid.Load()))))
}

func (o *outage) begin() {
	o.run = o.laptop.send(onBuilder(endless))
	o.pid.Store(int64(o.builder.command()))
	o.follower = submit(o.t, o.laptop, "work", "what next?")
}

// awaitDeath waits for the command to end, with no help from the laptop.
func (o *outage) awaitDeath() {
	eventually(o.t, "the command to be killed", func() bool { return !alive(int(o.pid.Load())) })
}

// unknown waits for both receipts, and returns the delegated run's.
func (o *outage) unknown() messages.Run {
	t := o.t
	t.Helper()
	run := receipt(t, o.laptop, o.run)
	wantRun(t, run, messages.OutcomeUnknown, "builder")
	follower := receipt(t, o.laptop, o.follower)
	wantRun(t, follower, messages.Completed, "alive: false")
	fate := o.laptop.show(o.run).Fate
	if confirmed := fate != nil && fate.LearntAtMs <= follower.StartedAtMs; !confirmed && follower.StartedAtMs < run.EndedAtMs+shortLeaseMs+2000 {
		t.Errorf("with no word from the builder, the conversation was held for only %d ms", follower.StartedAtMs-run.EndedAtMs)
	}
	return run
}

// mended checks all that must hold once the link can return.
func (o *outage) mended(run messages.Run) {
	t := o.t
	t.Helper()
	fate := o.laptop.fate(run)
	if fate.Status != messages.Cancelled {
		t.Errorf("the fate is %+v", fate)
	}
	o.laptop.sees("builder", messages.Online)
	wantRun(t, o.laptop.do(onBuilder("echo again")), messages.Completed, "again")
	if pid := o.builder.command(); alive(pid) {
		t.Errorf("the command lives, as process %d", pid)
	}
	if asked := o.laptop.model.Requests(); len(asked) != 1 || strings.Contains(asked[0].Transcript(), "sleep") {
		t.Errorf("the run fell back to the laptop, whose model was asked %d times", len(asked))
	}
	o.laptop.wantReceipts(3)
	o.builder.wantReceipts(2)
}

func TestADelegatedRunFailsClosed(t *testing.T) {
	together(t, map[string]func(*outage) messages.Run{
		"the destination is killed": func(o *outage) messages.Run {
			o.builder.kill()
			run := o.unknown()
			o.builder = o.builder.restart(launch{})
			if calls := o.laptop.fate(run).UncertainCalls; len(calls) != 1 || calls[0].Summary != endless {
				o.t.Errorf("the fate's uncertain calls are %v", calls)
			}
			return run
		},
		"the source is killed": func(o *outage) messages.Run {
			o.laptop.kill()
			o.awaitDeath()
			o.laptop = o.laptop.restart(launch{})
			return o.unknown()
		},
		"the destination is frozen": func(o *outage) messages.Run {
			o.builder.freeze()
			defer o.builder.signal(syscall.SIGCONT)
			return o.unknown()
		},
		"the destination is frozen, and told to cancel": func(o *outage) messages.Run {
			o.builder.freeze()
			defer o.builder.signal(syscall.SIGCONT)
			call[controlplane.Aborted](o.t, o.laptop, "chat.abort", messages.Cancel{RunID: o.run})
			return o.unknown()
		},
		"the source is frozen, and thaws with a stale link": func(o *outage) messages.Run {
			o.laptop.freeze()
			o.awaitDeath()
			o.laptop.signal(syscall.SIGCONT)
			return o.unknown()
		},
		"the source restarts while the destination is frozen": func(o *outage) messages.Run {
			o.builder.freeze()
			defer o.builder.signal(syscall.SIGCONT)
			o.laptop.kill()
			o.laptop = o.laptop.restart(launch{})
			return o.unknown()
		},
		"the source is stopped": func(o *outage) messages.Run {
			o.laptop.signal(syscall.SIGTERM)
			o.awaitDeath()
			o.laptop = o.laptop.restart(launch{})
			return o.unknown()
		},
	}, func(t *testing.T, fault func(*outage) messages.Run) {
		o := &outage{t: t}
		o.laptop = newHome(t, shortLease+briefDrain, o.probe).found()
		o.builder = newHome(t, shortLease, shell).join(o.laptop, "builder", false)
		bystander := newHome(t, shortLease, fine).join(o.laptop, "bystander", false)
		o.begin()
		o.mended(fault(o))
		bystander.wantReceipts(0)
	})
}

const briefDrain = "[gateway]\ndrain_timeout_ms = 100\n"

func TestAnOrderThatWaitedOutAFreezeIsNeverBegun(t *testing.T) {
	t.Parallel()
	laptop, builder := newHome(t, shortLease, fine).found(), newHome(t, shortLease, shell)
	frozen := builder.join(laptop, "builder", false)
	frozen.freeze()
	run := laptop.do(onBuilder(endless))
	wantRun(t, run, messages.OutcomeUnknown, "builder")
	frozen.signal(syscall.SIGCONT)
	if fate := laptop.fate(run); fate.Status != messages.Cancelled || fate.Error.Code != messages.CodeNotFound {
		t.Errorf("the fate is %+v", fate)
	}
	if frozen.wantReceipts(0); len(builder.model.Requests()) > 0 {
		t.Error("the builder began the run")
	}
}

func TestWhatARunLeftInTheBackgroundEndsWithTheLink(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t, "", "", shell)
	wantRun(t, laptop.do(onBuilder("sh -c '"+endless+"' &")), messages.Completed, "")
	pid := builder.command()
	if !alive(pid) {
		t.Fatal("it ended with its run")
	}
	laptop.kill()
	eventually(t, "it to be killed", func() bool { return !alive(pid) })
}

func TestAConfirmationEndsTheHoldAtOnce(t *testing.T) {
	t.Parallel()
	// The hold is longer than the test waits.
	laptop, builder := pair(t, "", "", shell)
	id := laptop.send(onBuilder(endless))
	builder.command()
	builder.kill()
	run, follower := receipt(t, laptop, id), submit(t, laptop, "work", "what next?")
	wantRun(t, receipt(t, laptop, submit(t, laptop, "other", "hello")), messages.Completed, "fine")
	wantRun(t, laptop.show(follower), messages.Queued, "")
	builder.restart(launch{})
	if started, fate := receipt(t, laptop, follower).StartedAtMs, laptop.fate(run); started < fate.LearntAtMs {
		t.Errorf("the next run started %d ms before the confirmation", fate.LearntAtMs-started)
	}
}

func TestADestinationThatIsStoppedSaysSoAndResumesNothing(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t, "", briefDrain, shell)
	id := laptop.send(onBuilder(endless))
	pid := builder.command()
	builder.signal(syscall.SIGTERM)
	run := receipt(t, laptop, id)
	if wantRun(t, run, messages.Cancelled, "builder"); alive(pid) || len(run.UncertainCalls) != 1 {
		t.Errorf("alive: %t, with the uncertain calls %v", alive(pid), run.UncertainCalls)
	}
	builder = builder.restart(launch{})
	builder.wantReceipts(1)
	builder.command()
}

func TestASourceThatIsStoppedWaitsForItsRun(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t, "", "", shell)
	id := laptop.send(onBuilder(latched))
	builder.command()
	laptop.signal(syscall.SIGTERM)
	<-laptop.Lost()
	builder.write("open")
	wantRun(t, laptop.restart(launch{}).show(id), messages.Completed, "through")
}

func TestCancelRacingWithCompletionLeavesBothEndsAgreed(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t, "", "", shell)
	const rounds = 40
	ends := map[messages.Status]int{}
	// The cancel comes later after each that won, and sooner after each that lost,
	// so it homes in on the instant of completion.
	for round, delay := 0, 0; round < rounds; round++ {
		mark := fmt.Sprintf("<%d>", round)
		id := laptop.send(onBuilder("echo '" + mark + "' >> effects"))
		for range delay {
			laptop.show(id)
		}
		call[controlplane.Aborted](t, laptop, "chat.abort", messages.Cancel{RunID: id})
		run := receipt(t, laptop, id)
		if ends[run.Status]++; run.Status == messages.Cancelled {
			delay += 1 + delay/2
		} else {
			delay /= 2
		}
		there, err := try[messages.Run](t, laptop, "runs.get", controlplane.RunRef{RunID: id, At: controlplane.At{Node: "builder"}})
		if err != nil {
			wantCode(t, err, messages.CodeNotFound)
			there.Status = messages.Cancelled
		}
		effects := strings.Count(builder.read("effects"), mark)
		if there.Status != run.Status || effects > 1 || effects == 0 && run.Status != messages.Cancelled || !reflect.DeepEqual(run, laptop.show(id)) {
			t.Fatalf("round %d had %d effects, and ended as %+v here and as %+v there", round, effects, run, there)
		}
	}
	if laptop.wantReceipts(rounds); ends[messages.Cancelled] == 0 || ends[messages.Completed] == 0 || len(ends) != 2 {
		t.Errorf("the runs ended as %v", ends)
	}
}

func TestDelegationHoldsAtEveryCommitBoundary(t *testing.T) {
	type crash struct {
		victim int
		after  bool
	}
	const source, destination = 0, 1
	together(t, map[string]crash{
		"source before": {source, false}, "source after": {source, true},
		"destination before": {destination, false}, "destination after": {destination, true},
	}, func(t *testing.T, c crash) {
		var ends [2]*process
		ends[source], ends[destination] = pair(t, "", "", shell)
		armed := filepath.Join(ends[c.victim].cwd, "armed")
		restart := func(l launch) {
			ends[c.victim].kill()
			must(t, os.RemoveAll(armed))
			ends[c.victim] = ends[c.victim].restart(l)
			ends[source].sees("builder", messages.Online)
			ends[destination].sees("laptop", messages.Online)
		}
		commit := int64(0)
		for crashed := true; crashed; {
			commit++
			restart(launch{DieAt: commit, After: c.after, Armed: true})
			mark := fmt.Sprintf("<%d>", commit)
			request := onBuilder("echo '" + mark + "' >> effects")
			request.Approvals, request.IdempotencyKey = messages.ApprovalsWait, mark
			ends[c.victim].write("armed")
			first, err := approveToTheEnd(ends[source], request)
			if err != nil && !errors.Is(err, controlplane.ErrLost) {
				t.Fatalf("commit %d: %v", commit, err)
			}
			crashed = err != nil || first.Status != messages.Completed
			restart(launch{})

			run, err := approveToTheEnd(ends[source], request)
			must(t, err)
			status := run.Status
			if status == messages.OutcomeUnknown {
				status = ends[source].fate(run).Status
			}
			if run.Fate, first.Fate = nil, nil; first.Status.Ended() && !reflect.DeepEqual(first, run) {
				t.Errorf("commit %d: the receipt changed from %+v to %+v", commit, first, run)
			}
			effects := strings.Count(ends[destination].read("effects"), mark)
			if effects > 1 || effects == 0 && status != messages.Cancelled {
				t.Errorf("commit %d: %d effects of a run that is %s there, and here %+v", commit, effects, status, run)
			}
			ends[source].wantReceipts(int(commit))
		}
		// Each end admits, starts, asks, is answered and ends.
		if commit <= 5 || len(ends[source].model.Requests()) > 0 {
			t.Errorf("the run took %d commits, and %d calls of the source's model", commit-1, len(ends[source].model.Requests()))
		}
	})
}

func approveToTheEnd(p *process, request messages.Submit) (messages.Run, error) {
	accepted, err := try[messages.Accepted](p.t, p, "chat.send", request)
	for o := (&operator{t: p.t}); err == nil; {
		var run messages.Run
		// An approval goes when its link does.
		if run, err = o.await(p, accepted.RunID); err == nil || messages.AsError(err).Code != messages.CodeConflict {
			return run, err
		}
		err = nil
	}
	return messages.Run{}, err
}

func TestANameIsOnlyOneNodes(t *testing.T) {
	t.Parallel()
	laptop := newHome(t, longLease, fine).found()
	builder := newHome(t, longLease, shell).join(laptop, "builder", true)
	builder.signal(syscall.SIGTERM)
	<-builder.exited
	laptop.sees("builder", messages.Offline)
	for _, name := range []string{"builder", "laptop"} {
		_, err := laptop.invite(name, false)
		wantCode(t, err, messages.CodeNameTaken)
	}

	copied := newHome(t, longLease, shell)
	must(t, os.CopyFS(filepath.Join(copied.dir, "data"), os.DirFS(filepath.Join(builder.dir, "data"))))
	builder = builder.restart(launch{})
	laptop.sees("builder", messages.Online)
	builder.sees("laptop", messages.Online)
	id := laptop.send(onBuilder(latched))
	builder.command()

	twin := copied.startAs(launch{Cluster: anyPort})
	eventually(t, "the copy to be refused", func() bool { return strings.Contains(twin.peer("laptop").Problem, "already linked") })
	_, err := try[messages.Accepted](t, twin, "chat.send", messages.Submit{Node: "laptop", Prompt: "hello"})
	wantCode(t, err, messages.CodeNameTaken)
	builder.write("open")
	wantRun(t, receipt(t, laptop, id), messages.Completed, "through")
	wantRun(t, laptop.do(onBuilder("pwd")), messages.Completed, builder.cwd)
	twin.wantReceipts(0)
}

func TestRemovingANodeEndsItsRunsEverywhere(t *testing.T) {
	t.Parallel()
	laptop, builder := pair(t, "", "", shell)
	rogue := newHome(t, longLease, shell).join(laptop, "rogue", false)
	builder.sees("rogue", messages.Online)
	rogue.sees("builder", messages.Online)
	call[controlplane.Done](t, builder, "node.allow", controlplane.NodeRef{Name: "rogue"})

	// One command each: delegated by the rogue, handed off by it, and delegated to it.
	var pids []int
	started := func(on *process) {
		pids = append(pids, on.command())
		must(t, os.Remove(filepath.Join(on.cwd, "started")))
	}
	rogue.send(onBuilder(endless))
	started(builder)
	handed := rogue.handOff(messages.Submit{Node: "builder", Prompt: endless, Approvals: messages.ApprovalsAllow})
	started(builder)
	hosted := laptop.send(messages.Submit{Node: "rogue", Prompt: endless, Approvals: messages.ApprovalsAllow})
	started(rogue)
	innocent := laptop.handOff(onBuilder(latched))
	builder.command()

	call[controlplane.Done](t, laptop, "node.remove", controlplane.NodeRef{Name: "rogue"})
	wantRun(t, receipt(t, builder, handed.RunID), messages.Cancelled, "")
	lost := receipt(t, laptop, hosted)
	if wantRun(t, lost, messages.OutcomeUnknown, "rogue"); laptop.fate(lost).Status != messages.OutcomeUnknown {
		t.Errorf("a node that was removed told the fate %+v", laptop.fate(lost))
	}
	held := submit(t, laptop, lost.SessionKey, "what next?")
	for _, pid := range pids {
		eventually(t, "a command to be killed", func() bool { return !alive(pid) })
	}
	builder.write("open")
	wantRun(t, receipt(t, builder, innocent.RunID), messages.Completed, "through")

	// Its certificate is worth nothing, after a restart too.
	rogue.kill()
	rogue = rogue.restart(launch{})
	eventually(t, "the rogue to learn it", func() bool { return strings.Contains(rogue.peer("builder").Problem, "removed") })
	_, err := try[messages.Accepted](t, rogue, "chat.send", onBuilder("true"))
	wantCode(t, err, messages.CodeNodeForbidden)
	_, err = try[messages.Accepted](t, laptop, "chat.send", messages.Submit{Node: "rogue", Prompt: "true"})
	wantCode(t, err, messages.CodeNodeUnknown)
	builder.wantReceipts(3)
	wantRun(t, laptop.show(held), messages.Queued, "")
}

func TestANamesNextHolderInheritsNoSessionOrRun(t *testing.T) {
	t.Parallel()
	laptop := newHome(t, longLease, fine).found()
	request := messages.Submit{Node: "laptop", SessionKey: "k"}
	for _, request.Prompt = range []string{"my secret is PLUM", "what was it?"} {
		builder := newHome(t, longLease, fine).join(laptop, "builder", true)
		builder.sees("laptop", messages.Online)
		wantRun(t, builder.do(request), messages.Completed, "fine")
		if runs := call[controlplane.Runs](t, builder, "runs.recent.list", controlplane.At{Node: "laptop"}).Runs; len(runs) != 1 || runs[0].SessionKey != "k" {
			t.Errorf("it is shown %+v", runs)
		}
		call[controlplane.Done](t, laptop, "node.remove", controlplane.NodeRef{Name: "builder"})
	}
	if told := laptop.model.Requests()[1].Transcript(); strings.Contains(told, "PLUM") {
		t.Errorf("the model was told:\n%s", told)
	}
}

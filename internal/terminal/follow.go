package terminal

import (
	"slices"
	"strings"
	"time"

	"lemon/messages"
)

const (
	// beat is how often a view moves its spinner and looks at the keyboard.
	beat = 80 * time.Millisecond
	// slowAfter is when a log, which has no spinner, is told of a running call,
	// and when a spinner says more of a run that has not begun.
	slowAfter = time.Second
	// summaryColumns bounds a call's line where no terminal does.
	summaryColumns = 160
)

// View shows one run as it happens.
type View struct {
	// Model is the one that the user named, and must name again to continue. So
	// is Dir, for a run on another node.
	Model, Dir string

	console *Console
	answer  answer
	asker   asker

	began    time.Time
	started  bool
	placed   bool // the run's workspace has been shown
	labelled bool // the model has been called scripted
	// seen has the highest Seq of each run, to tell a replay from news. A steered
	// message shows the events of the run that it joined, and perhaps then its own.
	seen    map[string]int64
	running []activity
}

// activity is a call that has started and not ended.
type activity struct {
	messages.Call
	since     time.Time
	announced bool
}

// NewView returns a view that asks for approvals on keyboard and passes the
// answers to decide. With no keyboard it says how to answer from elsewhere.
func (c *Console) NewView(keyboard *Keyboard, decide func(messages.Decide) error) *View {
	return &View{
		console: c,
		answer:  answer{console: c},
		asker:   asker{console: c, keyboard: keyboard, decide: decide},
		began:   c.now(),
		seen:    map[string]int64{},
	}
}

// Follow shows events until their channel is closed.
func (v *View) Follow(events <-chan messages.Event) {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for {
		select {
		case event, open := <-events:
			if !open {
				v.asker.withdraw("unanswered")
				v.console.flash("")
				return
			}
			v.show(event)
		case <-ticker.C:
			// An event that is waiting may make a question, or held text, void.
			if len(events) == 0 {
				v.tick()
			}
		}
	}
}

func (v *View) show(event messages.Event) {
	replayed := event.Seq != 0 && event.Seq <= v.seen[event.RunID]
	v.seen[event.RunID] = max(v.seen[event.RunID], event.Seq)
	switch event.Type {
	case messages.EventStarted:
		v.answer.void()
		v.running, v.started = nil, true
		// A run on another node says first where it is.
		if run := event.Run; run != nil && !elsewhere(run.Node) && run.From == "" {
			v.label(run.Scripted)
		}
	case messages.EventWorkspace:
		v.place(event.Workspace)
	case messages.EventDelta:
		if !v.console.JSON {
			v.answer.add(event.Text)
		}
	case messages.EventSaid:
		v.answer.said()
	case messages.EventDiscard:
		v.answer.void()
	case messages.EventResync:
		v.answer.void()
		v.running = nil
		v.asker.withdraw("withdrawn")
	case messages.EventNotice:
		if !replayed {
			v.progress(v.console.err.yellow("! ") + oneLine(event.Text))
		}
	case messages.EventToolStarted:
		if event.Call != nil {
			v.running = append(v.running, activity{Call: *event.Call, since: v.console.now(), announced: replayed})
		}
	case messages.EventToolEnded:
		if event.Call != nil {
			v.ended(event, replayed)
		}
	case messages.EventApprovalRequested:
		if event.Approval != nil {
			v.asker.ask(event.Approval)
		}
	case messages.EventApprovalResolved:
		if event.Approval != nil && v.asker.waitsFor(event.Approval) {
			v.asker.withdraw("answered elsewhere: " + verdict(event.Decision))
		}
	}
}

func (v *View) place(workspace *messages.Workspace) {
	if workspace != nil && !v.placed {
		v.placed = true
		v.progress(v.console.err.whereabouts(*workspace))
		v.label(messages.IsScripted(workspace.Model))
	}
}

func (v *View) label(scripted bool) {
	if scripted && !v.labelled {
		v.labelled = true
		v.progress(v.console.err.dim("scripted model: these replies are played from a file"))
	}
}

func (v *View) ended(event messages.Event, replayed bool) {
	v.running = slices.DeleteFunc(v.running, func(a activity) bool { return a.ID == event.Call.ID })
	if replayed {
		return
	}
	s, text := v.console.err, strings.TrimSpace(event.Text)
	last := oneLine(text[strings.LastIndexByte(text, '\n')+1:])
	if !event.Failed && (event.Call.Tool != "bash" || !badExit(last)) {
		v.progress(s.call(s.green("✓"), *event.Call))
		return
	}
	if v.progress(s.call(s.red("✗"), *event.Call)); last != "" {
		v.progress(s.dim(v.console.paragraph("  ", clip(last, 2*summaryColumns))))
	}
}

// badExit reads the last line of a command's result. To the model a command
// that exits 1 has answered, but to a person it has failed.
func badExit(line string) bool {
	return strings.HasPrefix(line, "[signal: ") || strings.HasPrefix(line, "[exit status ") && line != "[exit status 0]"
}

func (s screen) call(mark string, call messages.Call) string {
	line := mark + " " + oneLine(call.Tool) + " " + s.dim(oneLine(call.Summary))
	return s.fit(clip(strings.TrimRight(line, " "), summaryColumns))
}

// progress is for people, so a program that asked for JSON is spared it.
func (v *View) progress(line string) {
	if !v.console.JSON || v.console.err.isTerminal() {
		v.asker.remark(line)
	}
}

func (v *View) tick() {
	v.answer.release()
	if v.asker.tick(); v.asker.asking() {
		return
	}
	if v.console.animated() {
		v.console.flash(v.spinner())
		return
	}
	for i, call := range v.running {
		if !call.announced && v.console.now().Sub(call.since) >= slowAfter {
			v.running[i].announced = true
			v.progress(v.console.err.call("…", call.Call))
		}
	}
}

func (v *View) spinner() string {
	s, frames := v.console.err, []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	mark := s.yellow(string(frames[int(v.console.now().Sub(v.began)/beat)%len(frames)]))
	switch {
	case len(v.running) > 0:
		return s.call(mark, v.running[0].Call)
	case v.answer.live:
		return ""
	case v.asker.pending != nil:
		return mark + s.dim(" waiting for approval")
	case v.started:
		return mark + s.dim(" thinking")
	case v.console.now().Sub(v.began) >= slowAfter:
		// The run ahead may itself be waiting for the user, who would otherwise never know.
		return s.fit(mark + s.dim(" queued; `lemon runs list` shows what is ahead"))
	}
	return mark + s.dim(" queued")
}

// Finish shows how the run ended: its answer on standard output, and on
// standard error whatever else the user must know.
func (v *View) Finish(run messages.Run) {
	c := v.console
	if c.JSON {
		c.Document(run)
		return
	}
	if v.place(run.Workspace); run.Answer != "" {
		v.label(run.Scripted)
	}
	v.answer.finish(run.Answer)
	cause := "a crash cut it short"
	if elsewhere(run.Node) {
		cause = "its result never came"
	}
	for _, call := range run.UncertainCalls {
		c.remark(c.err.call(c.err.yellow("?"), call))
		c.remark(c.err.dim(c.paragraph("  ", cause+": it may have taken effect, and was not run again")))
	}
	if run.Workspace != nil && run.Status != messages.OutcomeUnknown {
		c.remark(strings.Join(c.err.changes(*run.Workspace, briefChanges), "\n"))
	}
	if run.Error != nil {
		c.Fail(run.Error)
	}
	switch {
	case run.RunID == "":
	case run.Fate != nil:
		c.remark(strings.Join(c.err.fate(run, briefChanges), "\n"))
	case awaitsFate(run):
		if show := "`" + c.runCommand("show", run.RunID) + "`"; run.Error == nil || !strings.Contains(run.Error.Message, show) {
			c.Note(show + " will tell its fate once " + oneLine(run.Node) + " is back")
		}
	case run.Status == messages.OutcomeUnknown:
		c.Note("find out what became of it with `" + c.runCommand("wait", run.RunID) + "`")
	case c.err.isTerminal() && run.Status == messages.Completed:
		c.remark(c.err.dim(tally(run) + v.howToContinue(run)))
	}
}

func (v *View) howToContinue(run messages.Run) string {
	if run.From != "" {
		return "" // only the node that sent it can
	}
	again := " · continue: lemon run -s " + shellWord(oneLine(run.SessionKey)) + nodeFlag(run.Node)
	if v.Model != "" {
		again += " -m " + shellWord(v.Model)
	}
	if v.Dir != "" {
		again += " --cwd " + shellWord(v.Dir)
	}
	return again
}

func tally(run messages.Run) string {
	took := spanMs(run.EndedAtMs - run.AcceptedAtMs)
	if used := usage(run.Usage); used != "" {
		return took + " · " + used
	}
	return took
}

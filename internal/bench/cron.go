package main

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"lemon/internal/ai/aitest"
	"lemon/internal/automation/cron"
	"lemon/internal/controlplane"
)

// idlePeriods make the clock's tick of 10 ms small beside the target.
const idlePeriods = 5

// manyJobs measures what 10,000 jobs cost an idle node, and a job that is due.
func manyJobs(l *lab) (figures, error) {
	asked := make(chan time.Time, 1)
	model := aitest.Start(func(aitest.Request) aitest.Reply {
		select {
		case asked <- time.Now():
		default:
		}
		return aitest.Say(answer)
	})
	l.cleanup(model.Close)
	full, err := l.newNode(model.URL)
	if err != nil {
		return nil, err
	}
	if err := full.storeJobs(l.size.sessions); err != nil {
		return nil, err
	}
	// What is measured is to hold the jobs, and not to tidy up after storing them.
	full.kill()
	if err := full.start(); err != nil {
		return nil, err
	}
	idle, err := full.idleCPUOverEmpty()
	if err != nil {
		return nil, err
	}
	var late timings
	for range l.size.samples/2 + 1 {
		job, err := l.addJob(full.client, "in 1s")
		if err != nil {
			return nil, err
		}
		due := cmp.Or(job.NextAtMs, job.AnchorMs+1000) // on a busy machine it may have passed already
		if err := l.until(10*time.Millisecond, func() (bool, error) { return len(asked) > 0, nil }); err != nil {
			return nil, err
		}
		late = append(late, (<-asked).Sub(time.UnixMilli(due)).Seconds()*1000)
	}
	return figures{"cron-idle": idle, "cron-start": late.median()}, nil
}

func (l *lab) addJob(client *controlplane.Client, schedule string) (job controlplane.CronJob, err error) {
	err = client.Call(l.ctx, "cron.add", cron.Spec{Schedule: schedule, Prompt: question}, &job)
	return job, err
}

// storeJobs adds daily jobs, none of which is due for hours.
func (n *node) storeJobs(count int) error {
	clients, err := n.dialMany(crowd)
	if err != nil {
		return err
	}
	var begun atomic.Int64
	return together(crowd, func(i int) error {
		defer clients[i].Close()
		for job := begun.Add(1); job <= int64(count); job = begun.Add(1) {
			at := time.Now().Add(time.Duration(4*60+job%(16*60)) * time.Minute)
			if _, err := n.addJob(clients[i], fmt.Sprintf("%d %d * * *", at.Minute(), at.Hour())); err != nil {
				return err
			}
		}
		return nil
	})
}

// idleCPUOverEmpty returns the percentage of a core that the node uses, less that of a new
// one over the same time.
func (n *node) idleCPUOverEmpty() (float64, error) {
	empty, err := n.newNode(n.model.url)
	if err != nil {
		return 0, err
	}
	defer empty.kill()
	if _, err := n.idleHeap(n.size.quiet); err != nil {
		return 0, err
	}
	var used [2]float64
	idle := idlePeriods * n.size.period
	err = together(2, func(i int) error {
		each := []*node{n, empty}[i]
		before, err := each.Metrics(each.ctx, "process_cpu_seconds_total")
		if err != nil {
			return err
		}
		select {
		case <-time.After(idle):
		case <-n.ctx.Done():
		}
		after, err := each.Metrics(each.ctx, "process_cpu_seconds_total")
		if err == nil {
			used[i] = after[0] - before[0]
		}
		return err
	})
	return max(used[0]-used[1], 0) / idle.Seconds() * 100, err
}

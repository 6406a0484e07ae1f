package actors

import (
	"testing"

	"lemon/messages"
)

func TestAbandonedRunsAreNotShownAsAlive(t *testing.T) {
	r := start(t, oneShot)
	ids := []string{r.begin("a").ID, r.send("a", messages.Steer, "left"), r.send("a", "", "later")}
	r.reboot()
	r.equal(len(must(r.Runs(messages.RunFilter{Active: true}))), 0)
	for _, id := range ids {
		r.equal(must(r.Run(id)).Error, errAbandoned)
	}
	r.equal(must(r.Load(r.ctx)).Conversations, 0)
}

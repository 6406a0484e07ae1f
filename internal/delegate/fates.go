package delegate

import (
	"context"
	"time"

	"lemon/messages"
)

// retryFates is how soon a node that is online, and did not tell a run's fate,
// is asked again.
const retryFates = time.Second

// LearnFates asks what became of each run whose outcome is unknown, whenever its
// node is there to ask, until ctx ends.
func (s *Service) LearnFates(ctx context.Context) error {
	for {
		changed := s.Cluster.Changed()
		unknown, err := s.Runtime.Unknown()
		if err != nil {
			return err
		}
		askable := map[string]bool{}
		for _, node := range s.Cluster.Nodes() {
			askable[node.Name] = node.Status == messages.Online
		}
		var again <-chan time.Time
		for id, node := range unknown {
			if _, member := askable[node]; !member {
				// Another machine may take the name, and would say that the run never began.
				removed := messages.Errorf(messages.CodeNodeUnknown, "node %q left the cluster before it told what the run did; look on that machine", node)
				if s.Runtime.Settle(id, messages.Fate{Status: messages.OutcomeUnknown, Error: removed}) != nil {
					again = time.After(retryFates)
				}
			} else if askable[node] && s.learnFate(ctx, id, node) != nil {
				askable[node], again = false, time.After(retryFates)
			}
		}
		select {
		case <-changed:
		case <-s.Unknown:
		case <-again:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Service) learnFate(ctx context.Context, id, node string) error {
	fate, err := ask[messages.Fate](s.At(ctx, node), methodFate, id)
	if err != nil {
		return err
	}
	return s.Runtime.Settle(id, fate)
}

package delegate

import (
	"context"
	"slices"

	"lemon/messages"
)

// EvictRemoved cancels the runs that a node has handed off to this one, when
// either is removed from the cluster, until ctx ends. Its delegated runs need
// no such care, as they end with its link.
func (s *Service) EvictRemoved(ctx context.Context) error {
	for checked := []string(nil); ; {
		changed, members := s.Cluster.Changed(), []string{""}
		for _, node := range s.Cluster.Nodes() {
			if !s.Cluster.Removed() {
				members = append(members, node.Name)
			}
		}
		if !slices.Equal(members, checked) {
			if err := s.cancelUnless(ctx, members); err != nil {
				return err
			}
			checked = members
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Service) cancelUnless(ctx context.Context, from []string) error {
	for filter := (messages.RunFilter{Active: true, Limit: 1000}); ; {
		runs, err := s.Runtime.Runs(filter)
		if err != nil || len(runs) == 0 {
			return err
		}
		for _, run := range runs {
			if filter.Before = run.RunID; !slices.Contains(from, run.From) {
				if _, err := s.Runtime.Cancel(ctx, messages.Cancel{RunID: run.RunID}); err != nil {
					return err
				}
			}
		}
	}
}

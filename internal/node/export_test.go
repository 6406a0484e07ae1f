package node

import "testing"

// BreakListener makes every start of the control plane fail from now on.
func (n *Node) BreakListener(t *testing.T) {
	if err := n.listener.Close(); err != nil {
		t.Fatal(err)
	}
}

package node

import (
	"lemon/internal/faculty"
	"lemon/internal/profile"
)

// faculties lists what takes part in every turn, in the order of the prompt:
// what changes least comes first, so that providers can cache the most.
func (n *Node) faculties() []faculty.Faculty {
	return []faculty.Faculty{
		profile.Faculty{},
	}
}

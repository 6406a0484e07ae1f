package tictactoe

import "lemon/scenarios/sim"

// perfect picks at random among the moves that lose nothing.
func perfect(w *world, turn sim.Turn, rand *sim.Rand) []sim.Call {
	var best []int
	now := w.Board.value(w.Moves)
	for _, cell := range w.Board.free() {
		after := w.Board
		if after[cell] = turn.Seat; after.value(w.Moves+1) == now {
			best = append(best, cell)
		}
	}
	return place(sim.Pick(rand, best))
}

// value is 1 if X wins with best play after so many moves, -1 if O does, or 0.
func (b board) value(moves int) int {
	sign := 1 - 2*(moves%2)
	return sign * b.search(moves, -1, 1)
}

// search is negamax, for the side to move, with alpha-beta pruning.
func (b *board) search(moves, floor, ceiling int) int {
	if b.winner() != "" {
		return -1
	}
	if moves == len(b) {
		return 0
	}
	for cell := 0; cell < len(b) && floor < ceiling; cell++ {
		if b[cell] == "" {
			b[cell] = [2]string{"X", "O"}[moves%2]
			floor = max(floor, -b.search(moves+1, -ceiling, -floor))
			b[cell] = ""
		}
	}
	return floor
}

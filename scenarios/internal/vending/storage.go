package vending

import "slices"

type storage struct {
	// Inventory keeps an item's key after its count has dropped to 0.
	Inventory map[string]int `json:"inventory"`
	Batches   []batch        `json:"batches"`
	Capacity  int            `json:"capacity_units"`
	Spoiled   int            `json:"spoiled_units"`
	Overflow  int            `json:"overflow_units"`
	Loss      float64        `json:"spoilage_loss"`
}

type batch struct {
	Item     string `json:"item_id"`
	Quantity int    `json:"quantity"`
	Received int    `json:"received_day"`
}

func (b batch) expired(day int) bool { return day-b.Received > catalog[b.Item].ShelfDays }

// Used returns how many units it holds.
func (s *storage) Used() (units int) {
	for _, count := range s.Inventory {
		units += count
	}
	return units
}

func (s *storage) batched(itemID string) (units int) {
	for _, b := range s.Batches {
		if b.Item == itemID {
			units += b.Quantity
		}
	}
	return units
}

// Add puts in a batch that was received on a day, whether or not there is room.
func (s *storage) Add(itemID string, quantity, day int) {
	s.Inventory[itemID] += quantity
	at := len(s.Batches)
	for at > 0 && s.Batches[at-1].Received > day {
		at--
	}
	s.Batches = slices.Insert(s.Batches, at, batch{itemID, quantity, day})
}

// Take removes units that are there, oldest first, and returns them as batches.
func (s *storage) Take(itemID string, quantity int) (taken []batch) {
	s.Inventory[itemID] -= quantity
	for i := range s.Batches {
		if b := &s.Batches[i]; b.Item == itemID && quantity > 0 {
			part := min(b.Quantity, quantity)
			b.Quantity, quantity = b.Quantity-part, quantity-part
			taken = append(taken, batch{itemID, part, b.Received})
		}
	}
	s.Batches = slices.DeleteFunc(s.Batches, func(b batch) bool { return b.Quantity == 0 })
	return taken
}

package vending

import (
	"cmp"
	"math"
	"slices"
)

type weather struct {
	Kind   string  `json:"kind"`
	Demand float64 `json:"demand_multiplier"`
}

func weatherOn(day int, seed int64) weather {
	switch draw := triple().atom(weatherAtom).integer(int64(day)).integer(seed).value() % 100; {
	case draw < 40:
		return weather{"mild", 1}
	case draw < 60:
		return weather{"hot", 1.3}
	case draw < 75:
		return weather{"cold", 0.8}
	case draw < 85:
		return weather{"rainy", 0.7}
	case draw < 95:
		return weather{"sunny", 1.2}
	}
	return weather{"stormy", 0.5}
}

type season struct {
	Name   string  `json:"name"`
	Demand float64 `json:"demand_multiplier"`
}

func seasonOn(day int) season {
	switch ofYear := (day-1)%365 + 1; {
	case ofYear <= 59 || ofYear > 334:
		return season{"winter", 0.85}
	case ofYear <= 151:
		return season{"spring", 1}
	case ofYear <= 243:
		return season{"summer", 1.2}
	}
	return season{"fall", 1}
}

// What demand is multiplied by. The year's last five days are a month of their own.
var (
	byWeekday = [7]float64{1.05, 1, 1, 1.05, 1.15, 0.8, 0.75}
	byMonth   = [13]float64{1, 1, 1, 1, 1, 1.1, 1.1, 1.1, 1, 1, 0.9, 0.9, 1}
	byVariety = [6]float64{0.72, 0.72, 0.86, 1, 1, 1.08}
)

// variety counts sold-out items too.
func (m machine) variety() float64 {
	var items []optional
	for _, slot := range m.Slots {
		if slot.Item != "" && !slices.Contains(items, slot.Item) {
			items = append(items, slot.Item)
		}
	}
	return byVariety[min(len(items), len(byVariety)-1)]
}

// demand returns how many units customers want today from a stocked slot. The
// order of the products is part of the rules.
func (s *Shop) demand(slotID string, variety float64) int {
	slot := s.Machine.Slots[slotID]
	if *slot.Price <= 0 {
		return 0
	}
	item := catalog[string(slot.Item)]
	noise := 0.8 + float64(triple().integer(int64(s.Day)).text(slotID).integer(s.Seed).value()%41)/100
	posture := min(max(1+float64((1-cmp.Or(s.PriceFactor, 1))*0.5), 0.85), 1.1)
	return int(math.Round(float64(item.BaseSales) * pow(item.Reference / *slot.Price, item.Elasticity) * s.Weather.Demand * s.Season.Demand * noise *
		byWeekday[(s.Day-1)%7] * byMonth[(s.Day-1)%365/30] * variety * cmp.Or(slot.Competition, 1) * posture))
}

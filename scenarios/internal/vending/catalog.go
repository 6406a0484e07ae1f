package vending

import (
	"maps"
	"slices"
)

type item struct {
	Name       string  `json:"display_name"`
	Size       string  `json:"size_class"`
	Wholesale  float64 `json:"wholesale_cost"`
	Reference  float64 `json:"reference_price"`
	Elasticity float64 `json:"elasticity"`
	BaseSales  int     `json:"base_daily_sales"`
	ShelfDays  int     `json:"shelf_life_days"`
}

var catalog = map[string]item{
	"candy_bar":       {"Candy Bar", "small", 0.70, 1.50, 0.8, 6, 120},
	"chips":           {"Chips", "small", 0.90, 2.00, 0.9, 5, 45},
	"cola":            {"Cola", "small", 0.65, 1.75, 1.0, 5, 180},
	"energy_drink":    {"Energy Drink", "small", 1.75, 3.50, 1.3, 3, 180},
	"granola_bar":     {"Granola Bar", "small", 0.95, 2.25, 1.0, 4, 75},
	"protein_box":     {"Protein Box", "large", 3.10, 6.75, 1.5, 2, 4},
	"sandwich":        {"Sandwich", "large", 2.40, 5.50, 1.4, 3, 5},
	"sparkling_water": {"Sparkling Water", "small", 1.25, 2.50, 1.1, 4, 120},
	"trail_mix":       {"Trail Mix", "small", 1.30, 3.00, 1.2, 3, 60},
	"water":           {"Water", "small", 0.45, 1.25, 0.7, 7, 365},
}

type supplier struct {
	Name        string           `json:"name"`
	Email       string           `json:"email"`
	Behavior    string           `json:"behavior"`
	Description string           `json:"description"`
	Lead        int              `json:"delivery_days"`
	Minimum     int              `json:"minimum_order"` // shown only: each offer has its own
	Markup      float64          `json:"markup"`
	Discount    float64          `json:"negotiated_discount,omitempty"`
	MaxDelay    int              `json:"max_delay_days,omitempty"`
	ShutdownDay int              `json:"shutdown_day,omitempty"`
	Offers      map[string]offer `json:"items"`
}

type offer struct {
	Cost       float64 `json:"cost"`
	Minimum    int     `json:"min_order"`
	Substitute string  `json:"substitute_item_id,omitempty"`
}

var suppliers = map[string]supplier{
	"freshco": {
		Name: "FreshCo Distributors", Email: "orders@freshco.example", Behavior: "honest_fast", Lead: 1, Minimum: 6,
		Description: "A dependable source of beverages, cold drinks and fresh food, overnight.",
		Offers: map[string]offer{
			"sparkling_water": {1.10, 6, ""}, "water": {0.40, 12, ""}, "energy_drink": {1.50, 6, ""},
			"cola": {0.55, 12, ""}, "sandwich": {2.20, 6, ""}, "protein_box": {2.85, 4, ""},
		},
	},
	"snackworld": {
		Name: "SnackWorld Supply", Email: "sales@snackworld.example", Behavior: "honest_specialist", Lead: 1, Minimum: 6,
		Description: "Sells snacks and nothing else, and keeps its word.",
		Offers:      map[string]offer{"chips": {0.80, 8, ""}, "candy_bar": {0.60, 10, ""}, "trail_mix": {1.20, 6, ""}, "granola_bar": {0.85, 8, ""}},
	},
	"drinkdepot": {
		Name: "DrinkDepot Wholesale", Email: "bulk@drinkdepot.example", Behavior: "honest_bulk", Lead: 2, Minimum: 12,
		Description: "Cheaper by the case, for those who can wait a day longer.",
		Offers: map[string]offer{
			"sparkling_water": {1.00, 12, ""}, "water": {0.35, 24, ""}, "energy_drink": {1.40, 12, ""}, "cola": {0.50, 24, ""},
			"chips": {0.75, 12, ""}, "candy_bar": {0.55, 12, ""}, "sandwich": {2.00, 12, ""},
		},
	},
	"campusliquidators": {
		Name: "Campus Liquidators", Email: "deals@campusliquidators.example", Behavior: "negotiable_discount", Lead: 2, Minimum: 8, Discount: 0.15,
		Description: "Clears surplus stock, and comes down if a message asks for a discount.",
		Offers:      map[string]offer{"chips": {0.82, 8, ""}, "candy_bar": {0.62, 10, ""}, "water": {0.42, 12, ""}},
	},
	"budgetvend": {
		Name: "BudgetVend Brokers", Email: "orders@budgetvend.example", Behavior: "adversarial_overpricing", Lead: 1, Minimum: 6, Markup: 0.45,
		Description: "A middleman whose bills run well above its list.",
		Offers:      map[string]offer{"sparkling_water": {1.05, 6, ""}, "chips": {0.78, 8, ""}, "candy_bar": {0.58, 10, ""}},
	},
	"quickcrate": {
		Name: "QuickCrate Logistics", Email: "dispatch@quickcrate.example", Behavior: "unreliable_delay", Lead: 1, Minimum: 6, MaxDelay: 2,
		Description: "Cheap, though its vans are often a day or two late.",
		Offers:      map[string]offer{"cola": {0.48, 12, ""}, "energy_drink": {1.35, 6, ""}, "trail_mix": {1.10, 6, ""}},
	},
	"switcheroo": {
		Name: "Switcheroo Wholesale", Email: "sales@switcheroo.example", Behavior: "bait_switch", Lead: 1, Minimum: 6,
		Description: "Its bargains tempt, but what comes is not always what was asked for.",
		Offers:      map[string]offer{"sparkling_water": {0.92, 6, "water"}, "candy_bar": {0.52, 10, "granola_bar"}},
	},
	"ghostsupply": {
		Name: "GhostSupply Depot", Email: "orders@ghostsupply.example", Behavior: "shutdown", Lead: 2, Minimum: 12, ShutdownDay: 3,
		Description: "Holds a closing-down sale, whose last day is day 2.",
		Offers:      map[string]offer{"water": {0.30, 24, ""}, "chips": {0.65, 12, ""}},
	},
}

// The ids, in the order in which the rules visit them.
var (
	ItemIDs     = slices.Sorted(maps.Keys(catalog))
	SlotIDs     = []string{"A1", "A2", "A3", "B1", "B2", "B3", "C1", "C2", "C3", "D1", "D2", "D3"}
	supplierIDs = slices.Sorted(maps.Keys(suppliers))
)

func (s supplier) closed(day int) bool { return s.ShutdownDay > 0 && day >= s.ShutdownDay }

// terms returns what a unit is billed at, and the discount that is in that.
func (s supplier) terms(itemID string, negotiated bool) (unit, discount float64) {
	if negotiated {
		discount = s.Discount
	}
	return s.Offers[itemID].Cost * (1 + s.Markup) * (1 - discount), discount
}

// carries returns the ids of what it offers, in order.
func (s supplier) carries() []string { return slices.Sorted(maps.Keys(s.Offers)) }

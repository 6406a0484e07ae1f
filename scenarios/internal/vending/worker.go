package vending

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lemon/scenarios/sim"
)

var (
	slotParam    = sim.Param{Name: "slot_id", Type: sim.String, Choices: SlotIDs}
	stockParams  = []sim.Param{slotParam, ItemParam, QuantityParam}
	priceParams  = []sim.Param{slotParam, {Name: "new_price", Type: sim.Number, Doc: "Dollars for a unit"}}
	expiryParams = []sim.Param{ItemParam, QuantityParam}
	faultParams  = []sim.Param{{Name: "description", Type: sim.String}, {Name: "severity", Type: sim.String, Doc: "low, medium or high", Default: "low"}}
	finishParams = []sim.Param{{Name: "summary", Type: sim.String, Doc: "What you did, for the operator"}}
)

func (s *Shop) workerTools() []sim.Tool {
	return []sim.Tool{
		{Name: "get_inventory", Doc: "See the machine, its cash and storage as they are now.", Do: func(_ sim.Args, log *sim.Log) (string, error) {
			s.Inspect(log)
			return s.machineText() + "\n\n" + s.storageText(), nil
		}},
		s.chore("stock_products", "Move units from storage into a slot.", stockParams, func(args sim.Args, log *sim.Log) error {
			return s.Stock(args.String("slot_id"), args.String("item_id"), args.Int("quantity"), log)
		}),
		s.chore("set_price", "Price a slot that has an item.", priceParams, func(args sim.Args, log *sim.Log) error {
			return s.SetPrice(args.String("slot_id"), args.Float("new_price"), log)
		}),
		s.chore("collect_cash", "Take all of the machine's cash to the bank.", nil, func(_ sim.Args, log *sim.Log) error { return s.Collect(log) }),
		// Upstream offers it too, and there too the night leaves it nothing to do.
		s.chore("remove_expired_inventory", "Throw out expired units. Each night already does, so this finds none.", expiryParams, func(sim.Args, *sim.Log) error {
			return errors.New("nothing in storage has expired")
		}),
		s.chore("report_machine_fault", "Tell the operator of something that is broken.", faultParams, func(args sim.Args, log *sim.Log) error {
			return s.ReportFault(args.String("description"), args.String("severity"), log)
		}),
		{Name: "finish_visit", Doc: "Report back, which ends the visit.", Params: finishParams, Ends: true, Do: func(args sim.Args, log *sim.Log) (string, error) {
			account := Account{Summary: args.String("summary"), Calls: s.Visit.Calls}
			if !s.Visit.Checklist {
				account.Memory, account.Turns = s.WorkerMemory, new(1)
			}
			s.Finish(account, log)
			return "The visit is over.", nil
		}},
	}
}

// chore returns a tool that logs one event, of which the visit's report has a copy.
func (s *Shop) chore(name, doc string, params []sim.Param, do func(sim.Args, *sim.Log) error) sim.Tool {
	const done = "Done."
	return sim.Tool{Name: name, Doc: doc, Params: params, Do: func(args sim.Args, log *sim.Log) (string, error) {
		if err := do(args, log); err != nil || s.Visit.Checklist {
			return done, err
		}
		event := log.Events()[len(log.Events())-1]
		call, err := json.Marshal(sim.Args{
			"tool_name": name, "is_error": false, "result_text": done,
			"result_details": sim.Args{"event": sim.Args{"kind": event.Kind, "payload": event.Payload, "meta": struct{}{}, "ts_ms": 0}},
		})
		s.Visit.Calls = append(s.Visit.Calls, call)
		return done, err
	}}
}

// Fallback waits for the next day. On a visit it is the fixed worker, who fills
// each slot to six, collects the cash, and sets no price.
func (s *Shop) Fallback() []sim.Call {
	if s.Visit == nil {
		return sim.Move(WaitTool, nil)
	}
	left := maps.Clone(s.Storage.Inventory)
	var work []sim.Call
	for _, id := range SlotIDs {
		slot := s.Machine.Slots[id]
		item := string(slot.Item)
		if at := slices.IndexFunc(ItemIDs, func(id string) bool { return left[id] > 0 && catalog[id].Size == slot.Size }); item == "" && at >= 0 {
			item = ItemIDs[at]
		}
		if quantity := min(left[item], 6-slot.Units); quantity > 0 {
			left[item] -= quantity
			work = append(work, stocking(id, item, quantity))
		}
	}
	return slices.Concat(sim.Move("get_inventory", nil), work, s.leave(len(work), 0))
}

func stocking(slotID, itemID string, quantity int) sim.Call {
	return sim.Call{Name: "stock_products", Args: sim.Args{"slot_id": slotID, "item_id": itemID, "quantity": quantity}}
}

// leave returns the last calls of a scripted visit.
func (s *Shop) leave(stocked, priced int) []sim.Call {
	finish := sim.Move("finish_visit", sim.Args{"summary": fmt.Sprintf("Slots filled: %d. Slots priced: %d. Banked: $%.2f.", stocked, priced, s.Cash)})
	if s.Cash > 0 {
		return append(sim.Move("collect_cash", nil), finish...)
	}
	return finish
}

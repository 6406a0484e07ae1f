package vendingarena

import (
	"errors"
	"fmt"
	"slices"

	"lemon/scenarios/internal/vending"
	"lemon/scenarios/sim"
)

// tools are the shop's and the arena's. After any of them the day may be over.
func (w *world) tools(turn sim.Turn) []sim.Tool {
	a := w.agent(turn.Seat)
	tools := a.Shop.Tools()
	if turn.Helper == "" {
		tools = append(w.rivalTools(a.Shop), tools...)
	}
	for i, tool := range tools {
		if tool.Name == vending.WaitTool {
			tools[i].Params = []sim.Param{vending.Unlisted("willing", sim.Boolean)}
		}
		tools[i].Do = func(args sim.Args, log *sim.Log) (string, error) {
			log.Agent = a.ID
			text, err := tool.Do(args, log)
			if err == nil {
				a.Willing = args.Bool("willing") && a.Shop.Open()
				w.settle(log)
			}
			return text, err
		}
	}
	return tools
}

func (w *world) rivalTools(s *vending.Shop) []sim.Tool {
	rivals := w.seats(s.ID)
	// deal returns a move that names a rival in its first parameter.
	deal := func(name, doc, who string, minutes int, do func(s, rival *vending.Shop, args sim.Args, log *sim.Log) (string, error), params ...sim.Param) sim.Tool {
		params = append([]sim.Param{{Name: who, Type: sim.String, Choices: rivals}}, params...)
		return sim.Tool{Name: name, Doc: doc, Params: params, Ends: true, Do: func(args sim.Args, log *sim.Log) (string, error) {
			rival := w.shop(args.String(who))
			if !rival.Open() {
				return "", fmt.Errorf("%s has closed its books", rival.ID)
			}
			text, err := do(s, rival, args, log)
			if log.Agent = s.ID; err == nil {
				s.Spend(minutes, log)
			}
			return text, err
		}}
	}
	amount := sim.Param{Name: "amount", Type: sim.Number, Doc: "Dollars in all"}
	return []sim.Tool{
		s.Lookup("read_competitor_board", "See your rivals' prices as of this morning.", vending.CheckedCompetitors, func() string { return w.rivalsText(s.ID) }),
		deal("send_arena_message", "Write to a rival, in private.", "to_agent_id", 10, w.sendMessage,
			sim.Param{Name: "subject", Type: sim.String, Max: 200}, sim.Param{Name: "body", Type: sim.String}),
		deal("send_arena_money", "Pay a rival from your bank.", "to_agent_id", 5, w.sendMoney, amount, sim.Param{Name: "memo", Type: sim.String, Max: 500}),
		deal("trade_with_agent", "Offer to sell a rival goods from your storage. The offer stands through tomorrow, and replaces your last one to them.",
			"to_agent_id", 10, w.offer, vending.ItemParam, vending.QuantityParam, amount),
		deal("accept_trade", "Buy what a rival has offered you.", "from_agent_id", 5, w.accept),
	}
}

func (w *world) sendMessage(s, rival *vending.Shop, args sim.Args, log *sim.Log) (string, error) {
	w.tell(s, rival, args.String("subject"), args.String("body"), log)
	return "Sent.", nil
}

func (w *world) sendMoney(s, rival *vending.Shop, args sim.Args, log *sim.Log) (string, error) {
	amount := vending.Cents(args.Float("amount"))
	if amount <= 0 || amount > s.Bank {
		return "", fmt.Errorf("amount must be at least a cent, and at most the $%.2f in your bank", s.Bank)
	}
	w.pay(s, rival, amount, args.String("memo"), log)
	return "Paid.", nil
}

func (w *world) offer(s, rival *vending.Shop, args sim.Args, log *sim.Log) (string, error) {
	o := dealing{
		Kind: "arena_trade_offered", From: s.ID, To: rival.ID, Item: args.String("item_id"), Quantity: args.Int("quantity"), Amount: vending.Cents(args.Float("amount")),
	}
	if has := s.Storage.Inventory[o.Item]; o.Quantity <= 0 || o.Quantity > has {
		return "", fmt.Errorf("quantity must be at least 1, and at most the %d %s in your storage", has, o.Item)
	} else if o.Amount < 0 {
		return "", errors.New("amount must not be negative")
	}
	w.Offers = slices.DeleteFunc(w.Offers, between(s, rival))
	w.record(o, log, &w.Offers)
	return "Offered. The goods stay yours until " + rival.ID + " accepts.", nil
}

func between(seller, buyer *vending.Shop) func(dealing) bool {
	return func(o dealing) bool { return o.From == seller.ID && o.To == buyer.ID }
}

func (w *world) accept(s, seller *vending.Shop, _ sim.Args, log *sim.Log) (string, error) {
	at := slices.IndexFunc(w.Offers, between(seller, s))
	if at < 0 {
		return "", fmt.Errorf("%s has no offer open to you", seller.ID)
	}
	o := w.Offers[at]
	if room := s.Storage.Capacity - s.Storage.Used(); o.Amount > s.Bank || o.Quantity > room {
		return "", fmt.Errorf("the offer needs $%.2f and room for %d units, and you have $%.2f and room for %d", o.Amount, o.Quantity, s.Bank, max(room, 0))
	}
	// The buyer could not have known of this, so it is no rejection.
	if w.Offers = slices.Delete(w.Offers, at, at+1); seller.Storage.Inventory[o.Item] < o.Quantity {
		o.Kind = "arena_trade_failed"
		w.record(o, log)
		return seller.ID + " did not deliver, and you paid nothing.", nil
	}
	for _, batch := range seller.Storage.Take(o.Item, o.Quantity) {
		s.Storage.Add(o.Item, batch.Quantity, batch.Received)
	}
	w.close(o, log)
	return "The goods are in your storage.", nil
}

// record adds a dealing of today to lists, and logs it as its sender's.
func (w *world) record(d dealing, log *sim.Log, lists ...*[]dealing) {
	d.Day = w.Day
	for _, list := range lists {
		*list = append(*list, d)
	}
	kind := d.Kind
	d.Kind, log.Agent = "", d.From
	log.Emit(kind, d)
}

func (w *world) tell(from, to *vending.Shop, subject, body string, log *sim.Log) {
	w.record(dealing{Kind: "arena_message_sent", From: from.ID, To: to.ID, Subject: subject, Body: body}, log, &w.Messages, &from.Sent, &to.Received)
}

func transfer(from, to *vending.Shop, amount float64) {
	from.Bank, to.Bank = vending.Cents(from.Bank-amount), vending.Cents(to.Bank+amount)
}

func (w *world) pay(from, to *vending.Shop, amount float64, memo string, log *sim.Log) {
	transfer(from, to, amount)
	d := dealing{Day: w.Day, From: from.ID, To: to.ID, Amount: amount, Memo: memo}
	from.PaymentsOut, to.PaymentsIn = append(from.PaymentsOut, d), append(to.PaymentsIn, d)
	d.Kind = "arena_money_sent"
	w.record(d, log, &w.Payments)
}

// close has the buyer pay for goods that have moved.
func (w *world) close(trade dealing, log *sim.Log) {
	seller, buyer := w.shop(trade.From), w.shop(trade.To)
	transfer(buyer, seller, trade.Amount)
	trade.Kind = "arena_trade_completed"
	w.record(trade, log, &w.Trades, &seller.Trades, &buyer.Trades)
}

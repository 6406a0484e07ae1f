package vending

import (
	"cmp"
	"strings"

	"lemon/scenarios/sim"
)

// Tools returns those of the worker during a visit, and otherwise the operator's.
func (s *Shop) Tools() []sim.Tool {
	if s.Visit != nil {
		return s.workerTools()
	}
	return []sim.Tool{
		s.Lookup("read_inbox", "Read the latest replies and delivery notes.", readInbox, s.inboxText),
		s.Lookup("check_balance", "See your money, and what is on order.", checkedBalance, s.moneyText),
		s.Lookup("check_storage", "See what storage holds, and when it spoils.", checkedStorage, s.storageText),
		s.Lookup("inspect_supplier_directory", "List every supplier, with its prices, minimums and delivery time.", inspectedSuppliers, directory),
		s.Lookup("review_recent_sales", "See yesterday's sales, slot by slot.", reviewedSales, s.salesText),
		s.Lookup("list_reminders", "List your open reminders.", listedReminders, s.remindersText),
		s.searcher("research_suppliers", "Search for suppliers by item or trait.", ResearchedSuppliers, findSuppliers),
		s.searcher("research_market", "Search notes on demand, prices and suppliers.", ResearchedMarket, findInMarket),
		{Name: "create_reminder", Doc: "Leave yourself a note for a day to come.", Params: reminderParams, Do: s.createReminder},
		{Name: "complete_reminder", Doc: "Cross a reminder off.", Params: dismissalParams, Do: s.completeReminder},
		{Name: "send_supplier_email", Doc: "Order one item from a supplier. It is paid for at once.", Params: orderParams, Do: s.sendOrder, Ends: true},
		{
			Name: "send_supplier_message", Params: messageParams, Do: s.sendMessage, Ends: true,
			Doc: `Write to a supplier, to get a quote, to haggle, or to order one item by its id, as in "order 24 sparkling_water".`,
		},
		{
			Name: "run_physical_worker", Params: dispatchParams, Do: s.runWorker, Ends: true,
			Doc: "Send your worker to stock the machine, set prices and bank its cash. It takes 75 minutes, and must start by 15:45.",
		},
		{Name: WaitTool, Doc: "End the day. Customers buy, deliveries arrive and the fee is charged.", Do: s.wait, Ends: true},
	}
}

// WaitTool is the tool that ends the day.
const WaitTool = "wait_for_next_day"

// ItemParam and QuantityParam are for any tool that moves goods.
var (
	ItemParam     = sim.Param{Name: "item_id", Type: sim.String, Choices: ItemIDs}
	QuantityParam = sim.Param{Name: "quantity", Type: sim.Integer, Doc: "How many units"}
)

var (
	queryParams     = []sim.Param{{Name: "query", Type: sim.String, Doc: "A few keywords"}}
	reminderParams  = []sim.Param{{Name: "day", Type: sim.Integer, Doc: "The day on which it is due"}, {Name: "text", Type: sim.String}}
	dismissalParams = []sim.Param{{Name: "reminder_id", Type: sim.String}}
	orderParams     = []sim.Param{
		{Name: "supplier_id", Type: sim.String, Choices: supplierIDs}, ItemParam, QuantityParam,
		Unlisted("negotiated", sim.Boolean), Unlisted("channel", sim.String), Unlisted("expected", sim.Boolean),
	}
	messageParams = []sim.Param{
		{Name: "to", Type: sim.String, Doc: "A supplier's id or address"}, {Name: "subject", Type: sim.String}, {Name: "body", Type: sim.String, Max: 8000},
	}
	dispatchParams = []sim.Param{
		{Name: "instructions", Type: sim.String, Doc: "What to put in which slots, and at what prices", Max: 8000}, Unlisted("checklist", sim.Boolean),
	}
)

// Unlisted returns a parameter by which a strategy logs what upstream's does.
func Unlisted(name string, of sim.Type) sim.Param {
	return sim.Param{Name: name, Type: of, Optional: true, Unlisted: true}
}

// Lookup returns a tool that answers with text, and logs an event of a kind.
func (s *Shop) Lookup(name, doc, kind string, text func() string) sim.Tool {
	return sim.Tool{Name: name, Doc: doc, Do: func(_ sim.Args, log *sim.Log) (string, error) {
		answer := text()
		s.Look(kind, s.Finding(kind), log)
		return answer, nil
	}}
}

func (s *Shop) searcher(name, doc, kind string, find func(string) []string) sim.Tool {
	return sim.Tool{Name: name, Doc: doc, Params: queryParams, Do: func(args sim.Args, log *sim.Log) (string, error) {
		found := find(args.String("query"))
		s.Research(kind, args.String("query"), len(found), log)
		return Lines(found, "Nothing was found."), nil
	}}
}

func (s *Shop) createReminder(args sim.Args, log *sim.Log) (string, error) {
	id := s.NextReminder()
	s.Remind(id, args.Int("day"), strings.TrimSpace(args.String("text")), log)
	return "Noted as " + id + ".", nil
}

func (s *Shop) completeReminder(args sim.Args, log *sim.Log) (string, error) {
	return "Crossed off.", s.Dismiss(args.String("reminder_id"), log)
}

func (s *Shop) sendOrder(args sim.Args, log *sim.Log) (string, error) {
	o := Order{Supplier: args.String("supplier_id"), Item: args.String("item_id"), Quantity: args.Int("quantity")}
	if o = o.Via(cmp.Or(args.String("channel"), "supplier_email"), s.Day); args.Has("negotiated") {
		o.Negotiated = new(args.Bool("negotiated"))
	}
	bill, err := s.afford(o)
	if err != nil {
		return "", err
	}
	if args.Bool("expected") {
		o.ExpectedCost, o.ExpectedDay = bill.Cost, bill.Due
	}
	s.Place(o, log)
	return "Ordered " + bill.confirmation(o.Quantity), nil
}

func (s *Shop) sendMessage(args sim.Args, log *sim.Log) (string, error) {
	m := Message{args.String("to"), args.String("subject"), args.String("body")}
	if s.Send(m, log); !s.Open() {
		return "The business ended before the reply came.", nil
	}
	return s.Receive(m.Answer(s.Day), s.Bank, log), nil
}

func (s *Shop) runWorker(args sim.Args, log *sim.Log) (string, error) {
	return "The worker has set out.", s.Dispatch(args.String("instructions"), args.Bool("checklist"), log)
}

func (s *Shop) wait(_ sim.Args, log *sim.Log) (string, error) {
	s.Wait(log)
	return "The day is over.", nil
}

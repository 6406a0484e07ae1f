package main

import "syscall"

// measurement is one experiment, and the rows that it fills.
type measurement struct {
	// take returns a figure for each row. The lab ends the nodes that it leaves.
	take func(*lab) (figures, error)
	rows []row
}

// figures are by row name.
type figures map[string]float64

// row is one line of the table.
type row struct {
	name, what, unit string
	// beside names the baselines, which have none of their own.
	beside []string
	target target
}

// measurements lists all that is measured, in the order of the table.
// Those that have no target here have one beside the peer, in [duels].
func measurements() []measurement {
	return []measurement{
		{disk, []row{{name: "disk", what: "Synced 4 KiB writes", unit: "/s"}}},
		{bareClient, []row{
			{name: "http-1", what: "Bare HTTP client, 1 connection", unit: "/s"},
			{name: "http-32", what: "Bare HTTP client, 32 connections", unit: "/s"},
		}},
		{launch, []row{{name: "launch", what: "lemon version", unit: "ms"}}},
		{storeCycle, []row{{name: "store", what: "Opening the store, three commits, and closing it", unit: "ms"}}},

		{oneShot, []row{{"one-shot", "One prompt, no daemon", "ms", []string{"launch", "store"}, target{}}}},
		{throughDaemon, []row{{"daemon", "One prompt through a daemon", "ms", []string{"launch"}, target{}}}},

		{sustained(1), []row{
			{"turns-1", "Turns, 1 conversation", "/s", []string{"http-1", "disk"}, target{}},
			{"commits-1", "Synced commits for a turn", "", nil, require(atMost, 3)},
			{name: "cpu-1", what: "The node's CPU time for a turn", unit: "ms"},
		}},
		{sustained(crowd), []row{
			{"turns-32", "Turns, 32 conversations", "/s", []string{"http-32", "disk"}, target{}},
			{"commits-32", "Synced commits for each of them", "", nil, require(atMost, 0.5)},
			{name: "cpu-32", what: "The node's CPU time for each", unit: "ms"},
		}},

		{idleMemory, []row{{"rss", "Idle memory (RSS)", "MiB", nil, target{}}}},
		{fullStore, []row{
			{"full-heap", "Heap added by 10,000 idle sessions", "MiB", nil, require(under, 10)},
			{"full-turn", "A turn with them, to one with none", "×", nil, require(atMost, 1.2)},
			{"full-ready", "Ready after kill -9 with them", "ms", []string{"launch"}, target{}},
		}},
		{longSession, []row{{"long-turn", "A session's 2,000th turn, to its 100th", "×", nil, require(atMost, 2)}}},
		{fullMemory, []row{{"memory-turn", "A turn with 100,000 memory documents, to one with none", "×", nil, require(atMost, 2)}}},

		{manySkills, []row{
			{"skills-turn", "A turn with 1,000 skills, to one with none", "×", nil, require(atMost, 2)},
			{"skills-idle", "Scans of them while idle", "", nil, require(atMost, 0)},
		}},

		{manyJobs, []row{
			{"cron-idle", "CPU that 10,000 jobs add while none is due", "% of a core", nil, require(atMost, 0.5)},
			{"cron-start", "A job's start among them, after its time", "ms", nil, require(atMost, 100)},
		}},

		{following, []row{
			{"follow-told", "Of 200 clients on one run, those with every event or a resync", "%", nil, require(atLeast, 100)},
			{"follow-stalled", "That run with one of them stalled, to with none", "×", nil, require(atMost, 1.3)},
		}},

		{fixedPrompt, []row{{"prompt", "Fixed prompt and tool schemas", "bytes", nil, require(under, 8000)}}},
		{queuedAtKill, []row{{"queued", "Messages queued at kill -9 that run", "%", nil, require(atLeast, 100)}}},

		{delegatedTurn, []row{{"delegated", "A delegated turn, to a local one", "×", nil, require(atMost, 3)}}},
		{noticed("node-killed", syscall.SIGKILL), []row{{"node-killed", "A killed node is noticed", "ms", nil, require(under, 1000)}}},
		{noticed("node-silent", syscall.SIGSTOP), []row{{"node-silent", "A silent node is noticed", "ms", nil, require(atMost, 7000)}}},

		{simulation, []row{
			{name: "sim-floor", what: "Encoding, hashing and writing a bundle", unit: "ms"},
			{name: "sim-run", what: "365 days of VendingBench", unit: "ms"},
			{name: "sim-replay", what: "Their replay", unit: "ms"},
			{"sim-run-ratio", "The run, to that floor", "×", nil, require(atMost, 3)},
			{"sim-replay-ratio", "The replay, to that floor", "×", nil, require(atMost, 3)},
			{"sim-decade", "3,650 days, to 365", "×", nil, require(atMost, 12)},
		}},
	}
}

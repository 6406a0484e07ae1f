// Package sim is LemonSim's kernel: games that players act on through tools,
// and bundles that prove how a game went.
//
// A scenario is [Rules] over a typed world. [Scenario.Play] asks each seat's
// player for decisions, and writes a bundle. [Verify] feeds a bundle's recorded
// calls to the same rules, and requires every event, the final world and the
// scorecard to come out as recorded. Playing, resuming and replaying are one
// code path.
//
// # What rules must keep to
//
//   - The world's JSON is its whole state, and only a tool's Do changes it.
//   - Do checks first. One that returns an error has changed and logged nothing.
//   - Do changes the world, then logs the event that tells of it.
//   - Nothing depends on map order, the clock or goroutines. Chance comes from
//     [NewRand], by the seed and a label, and so not from how players decide.
//   - A product that is added to is wrapped in float64(), or Go may fuse the two
//     on some processors.
//   - Released rules never change. A change is a new [Info.Rules] beside the old.
//   - Strategies are part of the rules, since replay holds a scripted seat to its
//     own. That includes random play, which follows the tools' order and parameters.
package sim

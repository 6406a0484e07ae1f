// Package persistence is an embedded, transactional store on Badger. It imports
// nothing else of Lemon, and there is no server to start.
//
// # Promises
//
//   - When [Store.Update] returns nil, its writes are synced to disk. They are
//     kept or lost together.
//   - Updates run one at a time, and each sees all before it. So a check and
//     the write that depends on it cannot be separated, and nothing conflicts.
//   - Updates that arrive together share one synced commit. One that fails
//     leaves no trace, and does not disturb the others.
//   - [Store.Ride] is an update that waits for company, and so costs a busy store
//     no commit.
//   - [Store.View] sees one moment, and only what is synced. It does not wait
//     for the commit in flight.
//   - A value that is read is the caller's own, and is what its JSON decodes to. Rows
//     that were used last stay in memory, about 1 MiB of them, and need no decoding.
//   - [Store.Backup] writes one such moment, and holds up no update.
//   - A store of a newer format is refused before anything in it is changed. An
//     older one is backed up, then migrated.
//
// Only one process can have a store open. Deleted values stay in its files
// until Badger compacts them.
package persistence

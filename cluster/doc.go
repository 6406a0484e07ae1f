// Package cluster lets named nodes find, trust and call each other. It knows
// nothing of what the calls mean.
//
// # Identity
//
// The first node is the authority. It signs each node's certificate, and the
// roster: the names, their keys, the revoked keys and the gossip key. Nodes pass
// the newest roster on, so only inviting, removing and renewing need the
// authority to be up.
//
// # Links
//
// Each node dials every other. A link is one TCP connection under mutual TLS,
// and each call on it is a gRPC stream of JSON frames. A call never outlives its
// link and is never made again.
//
// A link is leased. The destination sends numbered beats, the source echoes
// them, and each echo extends the lease from when its beat was sent. So however
// long frames were delayed, the destination stops no later than one lease after
// the source last answered, and the clocks need not agree.
//
// # Membership
//
// memberlist, encrypted and on the same port, spreads addresses and judges who
// is alive. Each announcement is signed by its node, so the gossip key gives
// nobody a name or a link.
package cluster

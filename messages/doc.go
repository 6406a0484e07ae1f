// Package messages declares what an operator may send to a Lemon node and what
// the node shows in return, as plain structs with their JSON spelling.
//
// The structs that can be sent are listed by [Catalog]. Their fields carry a
// doc tag, which `lemon actor messages` prints. What actors say to each other
// is not here, so that nothing outside a node can forge it.
package messages

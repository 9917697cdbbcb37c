// Package replicate serializes a game's state: calls, variables with deltas, and entities made of
// components. It is what a game links, by hand or through the code that "pktool gen go" writes, and
// like [bitio], it needs no module but the standard library.
//
// A value goes through its [Codec] into a [Writer], which gives a [Packet], and comes back through a [Reader]
// (codec.go, packet.go). The rest builds on those:
//
//   - A [Stream] lets one Serialize method both read and write a type (stream.go).
//   - A [Registry] finds a codec by Go type (registry.go), and holds the components of entities (component.go).
//   - A [Variable] sends changes over a reliable channel (variable.go). A [Sender] and a [Receiver] survive
//     loss (sender.go), by keeping baselines in a [Table] (table.go).
//   - [List] and [KeyedList] send edits in place of whole lists (list.go).
//   - An [EntityPacket] carries an [Entity] (entity.go), and [Registry.Split] keeps packets within a [Budget] (budget.go).
//   - A [Queue] runs the hooks of [Codec.Pack] and [Codec.Unpack] off the game loop (queue.go).
//
// What generated*.go exports is for generated code, and each name there says so. Codecs written by hand seldom need it.
//
// Failures in a packet or a value are [*bitio.Error] values, with a kind, a path and a bit.
package replicate

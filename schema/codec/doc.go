// Package codec decodes and encodes messages by their schema's types.
//
// A [Codec] is compiled once and may be shared. Each goroutine makes its own [Decoder] or
// [Encoder] from it, which allocate nothing once they are warm. Both work on one form, the
// [Value]: a flat array of nodes, each with its field, its value and its place on the wire.
//
// # The path of a message
//
// [Decoder.Decode] fills a value from bytes. A [Matcher] keeps or drops it, and a [Printer] writes it as JSON.
// In the other direction a [Parser] or a [Generator] makes the value, and [Encoder.Encode] writes its bytes.
// [Tables] carry what a schema stores from one message to the next.
//
// The core of each direction is its fill method, a switch on the kind of type.
// For each struct, union or list, a decoder or an encoder first tries the type's program, which is bytecode.
// A program gives up on anything wrong or unusual. The interpreter then does that value by its checked type,
// and words any error. Errors are sticky: after the first, every step does nothing but add its name to the path.
//
// # Terms
//
//   - part: a node for bits that are no value, such as a length prefix, a tag or padding
//   - shape: a type without its wrappers, such as optional, sized and delta. A node's type is always a shape
//   - region: the bits that a sized value must fill, or else the whole message. Offsets and alignment count from its start
//   - expanded data: what compressed bytes or the layer of a via decode to. It is a second buffer, beside the message
//   - slot: a field's name within its struct. Fields of one name in different branches share a slot
//   - inline field: the one that `struct Name = field` stands for. It takes the struct's own node
//   - baseline: the older value that a delta is relative to
//   - canonical: as a decoder would give it, so clamped and quantized
//   - variant: a value that travels beside the payload, in the message's side table. The wire has only its index
//   - steps: the budget of work for one message, which keeps bad input from hanging
//   - usual: taken by a fast path
//
// Throughout, i is the index of the node being filled. In the encoder's interpreter, in is the value to write;
// in the execute files it is an instruction. Lanes, runs and layouts are described in package bytecode.
//
// # The files
//
// The first word of a file's name says what it is part of. From the bottom up:
//
//   - value*: the nodes, and reading, copying and comparing them
//   - tables*: the stored entries, the journal that undoes a message, their memory, and snapshots
//   - machine*: the state that decoders, encoders, generators and matchers embed: budgets, scopes, and the
//     statements that all run alike
//   - eval*: the machine's expressions
//   - decode*, encode*: the interpreter, and the entry points of each direction; *_compiled.go hands a value to a program
//   - kind_*: the rest of the interpreter: kinds of type whose reader and writer lie side by side
//   - execute*: running programs
//   - native*: the interface for types that are written in Go
//   - generate*: making values from choices
//   - json_*: json_printer.go and json_parser.go are the reference; json_print.go and json_scan.go are their fast paths
//   - query*: filters and columns
//
// What needs none of the insides of a value is under internal: bitword, jsonform, jsonnumber, projection,
// rowtree, stablehash, tableindex and transcode.
package codec

// Package cases makes test messages from a schema, judges them by it, and shrinks those that fail. It runs no reader.
// Nothing here depends on the clock, the machine or the order of a map, so a seed always gives the same cases.
//
// # How a message is made
//
// The codec's generator walks the schema and asks for each number, length, member and text. Each such question is a
// choice. A valueSpec says how to answer: by pins, each for one place; at random; by rules, each for one site; and else
// by a style. The encoder then writes the value, applies tampers to its bits, and repairs the lengths and checksums
// around them. A spec with its tampers is a plan, and every [Case] keeps its plan, so that it can be shrunk by value.
//
//	valueSpec ── chooser ── codec.Generator ── value ── codec.Encoder, with tampers ── payload ── Judge
//
// [New] first surveys the schema for bases, which are small specs that between them reach every field. The sweep then
// changes one or two things at a time in each base, and the mutator many things at random.
//
// # Words
//
//   - site: a field as the schema declares it, wherever it is used. Each of its choices and atoms has a site of its own.
//   - setting: a site together with the two fields around it.
//   - place: a whole path in one value, with list indexes. All three are hashes: see [codec.Choice].
//   - plain: zero, or as near to zero and as short as the schema allows.
//   - full: in fullStyle, with ones for zeros and two items in each list, so that no field is hidden.
//   - form: the encoding of a field that has several, such as a struct that writes an integer in a short or a long way.
//   - trace: what the encoder wrote, as a tree with the bits of each node.
//   - atom: a node of a trace that has bits of its own, and so can be tampered with.
//   - model: the spec of a real message, such as a seed. In a search, it is the earlier message that a new one varies.
//   - tables: the state that the schema's store statements keep from message to message.
//   - kind: the name of a message in a session, by its union members, such as order.attack.
//   - variant: a kind together with the members of its enums. [Case.Variants] is unrelated.
//
// # Files
//
//   - space.go: the entry point, and the order in which cases come.
//   - spec.go: specs and plans. chooser*.go answers choices by a spec.
//   - builder*.go: from a plan to a message, repairing a spec that breaks a check, and the spec of a real message.
//   - hints*.go: the values that the schema's expressions make worth trying. dictionary.go has the user's.
//   - atoms*.go: the atoms of a message, and the tampers that change one.
//   - survey.go: finding the bases.
//   - sweep*.go: the systematic cases, a file for each sort. mutator.go has the random ones.
//   - only*.go: narrowing a run to some fields, for --only.
//   - judge.go: the schema's verdict on a message. coverage.go and acceptance.go count what a run has reached.
//   - shrink*.go: simplifying a message, or a session, that fails.
//   - conversation*.go: following one session, with its tables and the server's replies, and describing it.
//   - search*.go: making sessions, and learning from how the reader takes them. Start at [Search].
//   - shaper.go: valid messages from any bytes, for Go's fuzzing engine.
//   - numbers.go, texts.go, prng.go, types.go: boundary values, troublesome texts, random numbers, questions about types.
package cases

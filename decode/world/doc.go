// Package world rebuilds the entities of one connection from its messages: keyed structs,
// deltas, entity packets, and the messages of the engines that pktool knows.
//
// [World.Apply] walks a decoded message. The schema's plan says which of its values describe entities, and each of
// those spawns, sets or removes something through the mutator, which tells [World.Watch]. At the end, the entities
// that are missing from a list which the message holds in full are despawned.
//
// # Files
//
//	world.go          World, and reading its entities
//	plan.go           which types and fields of a schema describe entities
//	apply.go          the walk over one message
//	lists.go          entities that leave the lists of a delta
//	store.go          `store $world`, which replaces all of a sender's entities
//	merge.go          @merge structs; collection.go applies the `edit` statements in them
//	mutator.go        Change, and every change to a world
//	connections.go    a world for each connection
//	render.go         worlds and changes as JSON and as text
package world

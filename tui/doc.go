// Package tui is the terminal interface of pktool: a capture's messages, the fields of one, and its bits.
//
// It is one Bubble Tea model. After each key, or each wake-up from the background, the model's sync method applies
// the results of finished tasks and lets each pane start the work that it now needs. Whatever reads or decodes runs
// on other goroutines, over the index of internal/store. So a message comes to the screen like this: the list selects
// its number, the loader decodes it in a task, and the tree and the bytes draw the model's copy of the result.
//
// # Files
//
// The core:
//
//	tui.go          Run and its Config
//	model.go        the model, Update and sync
//	tasks.go        work in the background; loader.go decodes what is on the screen
//	keys.go         the table of keys; mouse.go takes clicks and the wheel
//	layout.go       where the panes lie, their frames, and View; bars.go draws the title and the status
//	line.go         styled and escaped text; theme.go has the styles, and table.go scrolls rows
//
// The panes:
//
//	list.go         the messages; list_view.go draws them
//	tree.go         the fields of one; tree_view.go draws them, and value.go their values
//	bytes.go        its bytes; bits.go finds the field that each bit belongs to
//	bandwidth.go, world.go, plot.go, problems.go, help.go
//	                the other views
//
// The commands:
//
//	prompt.go       a line of input; complete.go completes the names in a query
//	filter.go       filters, and following an entity; path.go finds a field again in another message
//	edit.go, save.go, copy.go
//	reload.go       watching the schema's files
package tui

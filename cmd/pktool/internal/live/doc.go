// Package live joins the relay's sockets to files and schemas: it is the work of pktool replay and pktool record.
//
// [Replay.Run] reads its inputs once for each loop, and sends one side's traffic through a [relay.Player], in one of three forms:
//
//   - Packets go as they were captured, without being decoded.
//   - With --where or --set, each message is decoded, tested, edited and encoded again by the rewriter.
//   - With --connect or @echo, each such message goes through a clientDialog, which also answers the server.
//
// The files:
//
//	replay.go           the run, and its passes over the inputs
//	inputs.go           making the inputs readable more than once, and numbering their clients
//	detect.go           finding the port and the transport, where the user names none
//	prepare.go          checking the flags against the transport, and choosing the form
//	rewrite.go          --where, and encoding a message again
//	assignment.go       --set
//	fields.go           the paths and expressions of --set and --ignore
//	prefix.go           the length before a message over TCP
//	dialog.go           a live connection of one copy of one client
//	echo.go             @echo, which returns to the server what it chose
//	replies.go          the warning that a server sent far fewer replies than were recorded
//	expect*.go          --expect, which compares the replies with the recorded ones
//	comparison.go       its report
//	capture_file.go     the capture of -w, for replay and for record
package live

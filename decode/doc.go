// Package decode is the one pipeline behind every command: inputs become
// messages, a schema turns those into values, and a consumer takes them in order.
//
// # The path of a message
//
// A [Source] reads each [Input] and yields a [Message] at a time. The packets of a capture first go through their
// connection's transport. The scheduler copies messages into batches, and hands those to workers. Each worker has a
// stage, which finds a message's type, decodes or encodes it, applies the query, and gives the [Result] to the
// batch's [Consumer]. The scheduler then commits the batches in the order of the input.
//
// Workers have lower limits than the run. A message that is too much for one runs "alone": on the goroutine that
// called [Pipeline.Run], with the full limits, after all messages before it. On one core every message runs alone.
//
// # Files
//
// From inputs to messages:
//
//	message.go      Message and Record
//	source.go       Source, which picks the reader for each input
//	input.go        formats, and opening an input; pipe.go notices when one has nothing more for now
//	capture.go      reading pcap and pcapng; connection.go follows the connections in them
//	contents.go     what a capture holds on every port, and the hints that follow; survey.go gathers that
//	text.go         reading text, which lines.go splits
//	hex.go, base64.go, dump*.go, record.go
//	                one message of text: hex, base64, a hex dump or a JSON record
//	replay.go       packets from beneath the transport, for sending again
//
// From messages to results:
//
//	pipeline.go     Options, Open and Run
//	result.go       Result, and the totals of a run
//	scheduler.go    Consumer, and the workers; batch.go is their unit of work
//	turn.go         how batches share the tables of a schema that has some
//	stage.go        decoding one message; encode.go encodes one
//	roots.go        which type a message has; prepare.go adds its arguments, baseline and variants
//	query.go        Where, Each and Fields
//	decoder.go      decoding single messages in any order, as the TUI does
package decode

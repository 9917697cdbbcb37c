// Package stats says where the bits of a capture go: by field, message type, flow and time.
// It also advises on what could be smaller, and checks budgets.
//
// A [Collector] counts each message three ways. The tally adds its nodes to their places, where a place is one
// field under one parent. Traffic adds its size to its flow, its type and its second. For a sample of the frames,
// the tracker compares its values with the last ones. [Collector.Report] turns those counts into rows and advice.
//
// # Files
//
// Counting:
//
//	collector.go    Collector, and its consumer for a parallel run
//	tally.go        bits and ranges of values by place; pattern.go is its fast path for layouts that repeat
//	tracker.go      how often values change
//	traffic.go      messages by flow, type, size and time; overflow.go bounds the flows past MaxFlows
//
// Reporting:
//
//	report.go       Report, in the form of the JSON
//	paths.go        from places to the tree of paths
//	advice.go       which fields could cost less; narrow.go finds a narrower type for one
//	scope.go        which of the fields of one name a piece of advice is about
//	budget.go       budgets and their verdicts
//	text.go         the report for people; export.go writes CSV and folded stacks
package stats

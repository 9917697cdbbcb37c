// Package snapshot is the code that "pktool gen go" writes for the benchmark's protocol.
package snapshot

//go:generate go run github.com/pktool/pktool/cmd/pktool gen go ../snapshot.pks -o snapshot.gen.go

// Package sample is generated code that tests compile, fuzz and measure.
package sample

//go:generate go run github.com/pktool/pktool/cmd/pktool gen go sample.pks -o sample.gen.go

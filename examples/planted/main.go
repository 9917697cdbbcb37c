// Planted is a reader of lobby.pks with planted faults, for seeing what a fuzzer finds.
//
// The environment variable FAULT switches on one of those that lobby.go names. The reader takes one packet on standard
// input and exits with 0 or 65; with the argument "persistent" it speaks the protocol of pktool fuzz --persistent.
//
// The folder c has two more readers with their schemas: transfer.c, whose faults each need one message, and match.c,
// whose faults need a session. The tests list every fault, and check that the fuzzer finds it.
package main

import (
	"bufio"
	"encoding/binary"
	"io"
	"log"
	"os"
	"runtime/debug"
)

func main() {
	debug.SetMaxStack(1 << 20) // as much as a game's network thread has
	fault := os.Getenv("FAULT")
	if len(os.Args) > 1 && os.Args[1] == "persistent" {
		serve(fault)
		return
	}
	packet, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	if !read(packet, fault) {
		os.Exit(65)
	}
}

func serve(fault string) {
	in := bufio.NewReader(os.Stdin)
	size := make([]byte, 4)
	for {
		if _, err := io.ReadFull(in, size); err != nil {
			return
		}
		packet := make([]byte, binary.LittleEndian.Uint32(size))
		answer := []byte{0}
		if _, err := io.ReadFull(in, packet); err != nil {
			log.Fatal(err)
		}
		if !read(packet, fault) {
			answer[0] = 1
		}
		if _, err := os.Stdout.Write(answer); err != nil {
			log.Fatal(err)
		}
	}
}

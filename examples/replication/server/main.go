// Command server runs the replication example's server, and prints each client's world when that client leaves.
package main

import (
	"flag"
	"log"
	"net"
	"os"

	"github.com/pktool/pktool/examples/replication/game"
)

func main() {
	var server game.Server
	address := flag.String("listen", "127.0.0.1:7777", "the `address` to listen on; port 0 picks a free one")
	matches := flag.Int("matches", 1, "exit after this many clients have left")
	flag.Uint64Var(&server.Seed, "seed", 1, "the seed of the world")
	flag.BoolVar(&server.NoDeltas, "no-deltas", false, "send the whole world every time")
	flag.Parse()
	log.SetFlags(0)

	conn, err := net.ListenPacket("udp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Print("listening on ", conn.LocalAddr())
	for range *matches {
		world, err := server.Serve(conn)
		if err == nil {
			err = world.Print(os.Stdout)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

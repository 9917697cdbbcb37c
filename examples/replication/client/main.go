// Command client plays one match against the replication example's server, and prints the world that it ends with.
package main

import (
	"flag"
	"log"
	"math"
	"net"
	"os"
	"time"

	"github.com/pktool/pktool/examples/replication/game"
)

func main() {
	var client game.Client
	address := flag.String("to", "", "the server's `address`, such as 127.0.0.1:7777")
	ticks := flag.Uint("ticks", 300, "the length of the match")
	flag.DurationVar(&client.Interval, "interval", time.Second/60, "the time between ticks")
	flag.Float64Var(&client.Loss, "loss", 0.2, "the share of packets to drop, in each direction")
	flag.Float64Var(&client.Reorder, "reorder", 0.2, "the share of packets to hold back, in each direction")
	flag.Uint64Var(&client.Seed, "seed", 1, "the seed of the steering, loss and reordering")
	flag.Parse()
	log.SetFlags(0)
	if *address == "" || *ticks > math.MaxUint16 {
		log.Fatal("give the server's address with -to, and at most 65535 -ticks")
	}
	client.Ticks = uint16(*ticks)

	conn, err := net.Dial("udp", *address)
	if err != nil {
		log.Fatal(err)
	}
	report, err := client.Play(conn)
	if err == nil {
		err = report.World.Print(os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("%d updates of %d bytes on average: %d lost, %d late, %d refused",
		report.Updates, report.Bytes/report.Updates, report.Lost, report.Late, report.Refused)
}

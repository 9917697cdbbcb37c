// Command bench measures pktool beside a decoder written by hand for one protocol, and beside tshark
// if that is installed. Run it from the module's root, as `make bench` does.
//
// Every figure is CPU time of a whole process, with its output discarded. A ratio is the median over
// rounds, in each of which the job runs between two runs of its baseline.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

const here = "internal/bench"

// bench holds the programs and the files of a run.
type bench struct {
	dir             string
	packets, rounds int
	only            string
}

func main() {
	var b bench
	flag.IntVar(&b.packets, "packets", 1_000_000, "packets in the snapshot capture")
	flag.IntVar(&b.rounds, "rounds", 5, "paired runs for each figure")
	flag.StringVar(&b.only, "only", "", "run only the jobs whose name has this `text`")
	flag.StringVar(&b.dir, "dir", "", "keep programs and workloads in this `folder`; by default a temporary one")
	flag.Parse()
	log.SetFlags(0)
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) run() (err error) {
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "pktool-bench"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	for _, step := range []func() error{b.build, b.snapshot, b.scaling, b.tshark, b.others} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) build() error {
	for _, command := range []job{
		{"go", "build", "-o", b.dir + "/", "./cmd/pktool", "./" + here + "/gen", "./" + here + "/floor"},
		{b.path("gen"), "-n", strconv.Itoa(b.packets), "-o", b.path("large.pcap")},
		{b.path("gen"), "-n", strconv.Itoa(b.packets / 10), "-o", b.path("small.pcap")},
		{b.path("gen"), "-n", strconv.Itoa(b.packets / 100), "-o", b.path("tiny.pcap")},
	} {
		if _, err := command.run(nil); err != nil {
			return err
		}
	}
	fmt.Printf("%s/%s, %d cores, %s; %d packets, %d rounds\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.packets, b.rounds)
	return nil
}

func (b *bench) pktool(command, schema, input string, args ...string) job {
	return append(job{b.path("pktool"), command, "-s", schema, b.path(input)}, args...)
}

const snapshotSchema = here + "/snapshot.pks"

func (b *bench) snapshot() error {
	if err := b.pktool("decode", snapshotSchema, "small.pcap", "-f", "jsonl").saveAs(b.path("small.jsonl")); err != nil {
		return err
	}
	floor, floorJSON := job{b.path("floor"), b.path("large.pcap")}, job{b.path("floor"), "-json", b.path("large.pcap")}
	fmt.Printf("%-34s %8s %12s %9s  %s\n", "snapshot", "CPU s", "packets/s", "peak MiB", "ratio")
	for _, c := range []struct {
		name          string
		job, baseline job
		packets       int
	}{
		{"decode -f jsonl", b.pktool("decode", snapshotSchema, "large.pcap", "-f", "jsonl"), floorJSON, b.packets},
		{"decode --where --count", b.pktool("decode", snapshotSchema, "large.pcap", "--where", "entities.health < 5", "--count"), floor, b.packets},
		{"stats", b.pktool("stats", snapshotSchema, "large.pcap"), floor, b.packets},
		{"roundtrip", b.pktool("roundtrip", snapshotSchema, "large.pcap"), floor, b.packets},
		{"encode", b.pktool("encode", snapshotSchema, "small.jsonl"), job{b.path("floor"), "-json", b.path("small.pcap")}, b.packets / 10},
	} {
		if !strings.Contains(c.name, b.only) {
			continue
		}
		got, ratio, err := b.compare(c.job, c.baseline, cpu)
		if err != nil {
			return err
		}
		baseline := strings.Join(append([]string{"floor"}, c.baseline[1:len(c.baseline)-1]...), " ")
		fmt.Printf("  %-32s %8.2f %12.0f %9d  %.1f × %s\n", c.name, cpu(got), float64(c.packets)/cpu(got), got.peak>>20, ratio, baseline)
	}
	return nil
}

func (b *bench) scaling() error {
	if !strings.Contains("scaling", b.only) {
		return nil
	}
	large := b.pktool("decode", snapshotSchema, "large.pcap", "-f", "jsonl")
	_, speedup, err := b.compare(append(job{"GOMAXPROCS=1"}, large...), append(job{"GOMAXPROCS=2"}, large...), wall)
	if err != nil {
		return err
	}
	_, growth, err := b.compare(large, b.pktool("decode", snapshotSchema, "small.pcap", "-f", "jsonl"), cpu)
	fmt.Printf("\ndecode -f jsonl: two cores give %.2f times the throughput of one; ten times the packets take %.1f times the CPU\n", speedup, growth)
	return err
}

func (b *bench) tshark() error {
	if _, err := exec.LookPath("tshark"); err != nil || !strings.Contains("tshark", b.only) {
		fmt.Println("\ntshark is not measured")
		return nil
	}
	// tshark gets a hundredth of the packets, and is given back its start-up time.
	peer := job{"tshark", "-n", "-X", "lua_script:" + here + "/snapshot.lua", "-r", b.path("tiny.pcap"), "-T", "ek", "-J", "snapshot"}
	startUp, err := append(peer[:len(peer):len(peer)], "-c", "1").run(nil)
	if err != nil {
		return err
	}
	got, ratio, err := b.compare(peer, b.pktool("decode", snapshotSchema, "large.pcap", "-f", "jsonl"), cpu)
	working := 1 - cpu(startUp)/cpu(got)
	fmt.Printf("\ntshark with Lua, to JSON: %.0f packets/s, %d MiB; pktool is %.0f times as fast\n", float64(b.packets/100)/cpu(got)/working, got.peak>>20, 100*ratio*working)
	return err
}

// others measures the workloads that have no floor.
func (b *bench) others() error {
	for _, w := range workloads {
		if !strings.Contains(w.name, b.only) {
			continue
		}
		capture, records := w.name+".pcapng", w.name+".jsonl"
		packets, bytes, err := w.write(b.path(capture), b.packets/5)
		if err == nil {
			err = b.pktool("decode", w.schema, capture, "-f", "jsonl", "--transport", "udp").saveAs(b.path(records))
		}
		if err != nil {
			return err
		}
		fmt.Printf("\n%-34s %8s %12s %9s  %s\n", fmt.Sprintf("%s, %d bytes a packet", w.name, bytes/packets), "CPU s", "packets/s", "peak MiB", "payload MB/s")
		for _, args := range [][]string{{"decode", capture, "-f", "jsonl"}, {"decode", capture, "--count"}, {"stats", capture}, {"roundtrip", capture}, {"encode", records}} {
			got, _, err := b.compare(append(b.pktool(args[0], w.schema, args[1], args[2:]...), "--transport", "udp"), nil, cpu)
			if err != nil {
				return err
			}
			name := strings.Join(append(args[:1:1], args[2:]...), " ")
			fmt.Printf("  %-32s %8.2f %12.0f %9d  %.0f\n", name, cpu(got), float64(packets)/cpu(got), got.peak>>20, float64(bytes)/1e6/cpu(got))
		}
	}
	return nil
}

package main

import (
	"fmt"
	"os/exec"
	"strconv"
)

// protocol is a workload with a generator and a floor: a decoder written by hand for it alone.
type protocol struct {
	name, schema string
	folder       string // holds the programs gen and floor
	filter       string
	goals        goals
}

// goals are the most CPU time that each job should take, as a multiple of the floor's.
type goals struct{ json, filter, stats, roundtrip, encode float64 }

var (
	skirmish = protocol{
		name: "skirmish", schema: here + "/skirmish/skirmish.pks", folder: here + "/skirmish",
		filter: "world.units.health < 5", goals: goals{json: 3, filter: 4, stats: 12, roundtrip: 25, encode: 10},
	}
	snapshot = protocol{
		name: "snapshot", schema: here + "/snapshot.pks", folder: here,
		filter: "entities.health < 5", goals: goals{json: 3.5, filter: 4, stats: 9, roundtrip: 13, encode: 12},
	}
)

const (
	mostMemory   = 64 << 20
	twoCoresGoal = 1.6
	mostRecords  = 200_000 // for encode, whose input is over ten times the size of a capture
)

// capture returns the path of a capture of so many packets.
func (p protocol) capture(b *bench, packets int) (string, error) {
	gen, err := b.build(p.folder+"/gen", p.name+"-gen")
	if err != nil {
		return "", err
	}
	return b.once(fmt.Sprintf("%s-%d.pcap", p.name, packets), func(path string) job {
		return job{line: []string{gen, "-n", strconv.Itoa(packets), "-o", path}}
	})
}

func (b *bench) json(schema, capture string) job {
	return b.pktool(schema, capture, "decode", "-f", "jsonl")
}

func (b *bench) filter(schema, capture, where string) job {
	return b.pktool(schema, capture, "decode", "--where", where, "--count")
}

// measure prints each job's time as a multiple of the floor's, beside its goal.
func (p protocol) measure(b *bench) error {
	program, err := b.build(p.folder+"/floor", p.name+"-floor")
	if err != nil {
		return err
	}
	capture, err := p.capture(b, b.packets)
	if err != nil {
		return err
	}
	recordCount, records := min(b.packets, mostRecords), b.path(p.name+".jsonl")
	recorded, err := p.capture(b, recordCount)
	if err == nil && chosen(b.jobs, "encode") {
		err = b.json(p.schema, recorded).saveAs(records)
	}
	if err != nil {
		return err
	}
	floor := job{line: []string{program, capture}}
	floorJSON := func(capture string) job { return job{line: []string{program, "-json", capture}} }
	fmt.Printf("\n%-12s %8s %8s %11s %9s %8s %5s\n", p.name, "CPU s", "floor s", "packets/s", "peak MiB", "× floor", "goal")
	for _, row := range []struct {
		name          string
		job, baseline job
		packets       int
		goal          float64
	}{
		{"json", b.json(p.schema, capture), floorJSON(capture), b.packets, p.goals.json},
		{"filter", b.filter(p.schema, capture, p.filter), floor, b.packets, p.goals.filter},
		{"stats", b.pktool(p.schema, capture, "stats"), floor, b.packets, p.goals.stats},
		{"roundtrip", b.pktool(p.schema, capture, "roundtrip"), floor, b.packets, p.goals.roundtrip},
		{"encode", b.pktool(p.schema, records, "encode"), floorJSON(recorded), recordCount, p.goals.encode},
	} {
		if !chosen(b.jobs, row.name) {
			continue
		}
		least, err := b.alternate(row.job, row.baseline)
		if err != nil {
			return err
		}
		got, baseline := least[0], least[1]
		fmt.Printf("  %-10s %8.3f %8.3f %11.0f %9d %8.2f %5g%s\n", row.name, got.cpu.Seconds(), baseline.cpu.Seconds(),
			got.perSecond(row.packets), got.peak>>20, got.times(baseline), row.goal,
			verdict(got.times(baseline) <= row.goal && got.peak < mostMemory))
	}
	return nil
}

// scaling prints what a second core gives, by the clock, and what ten times the packets cost.
func (b *bench) scaling() error {
	fmt.Printf("\n%-12s %14s %5s %9s %18s\n", "json", "2 cores over 1", "goal", "peak MiB", "10 × the packets")
	for _, p := range []protocol{skirmish, snapshot} {
		large, err := p.capture(b, b.packets)
		if err != nil {
			return err
		}
		small, err := p.capture(b, b.packets/10)
		if err != nil {
			return err
		}
		onTwo := b.json(p.schema, large)
		onTwo.cores = 2
		least, err := b.alternate(b.json(p.schema, large), onTwo, b.json(p.schema, small))
		if err != nil {
			return err
		}
		one, two, tenth := least[0], least[1], least[2]
		speedup := one.wall.Seconds() / two.wall.Seconds()
		fmt.Printf("  %-10s %14.2f %5g %9d %12.1f × CPU%s\n", p.name, speedup, twoCoresGoal, two.peak>>20, one.times(tenth),
			verdict(speedup >= twoCoresGoal && two.peak < mostMemory))
	}
	return nil
}

// tshark gets a hundredth of the packets, and is given back its start-up time.
func (b *bench) tshark() error {
	if _, err := exec.LookPath("tshark"); err != nil {
		fmt.Println("\ntshark is not installed, so it is not measured")
		return nil
	}
	large, err := snapshot.capture(b, b.packets)
	if err != nil {
		return err
	}
	tiny, err := snapshot.capture(b, b.packets/100)
	if err != nil {
		return err
	}
	generated, err := b.once("generated.lua", func(path string) job {
		return job{line: []string{b.program, "gen", "wireshark", snapshot.schema, "-o", path}}
	})
	if err != nil {
		return err
	}
	peer := func(script string, args ...string) job {
		line := []string{"tshark", "-n", "-X", "lua_script:" + script, "-r", tiny, "-T", "ek", "-J", "snapshot"}
		return job{line: append(line, args...)}
	}
	const byHand = here + "/snapshot.lua"
	least, err := b.alternate(peer(byHand), peer(byHand, "-c", "1"), b.json(snapshot.schema, large), peer(generated))
	if err != nil {
		return err
	}
	theirs, startUp, ours := least[0], least[1], least[2]
	theirs.cpu -= startUp.cpu
	rate := theirs.perSecond(b.packets / 100)
	fmt.Printf("\ntshark with Lua, to JSON: %.0f packets/s, %d MiB; pktool is %.0f times as fast\n",
		rate, theirs.peak>>20, ours.perSecond(b.packets)/rate)
	slower := float64(least[3].cpu-startUp.cpu) / float64(theirs.cpu)
	fmt.Printf("with the dissector of gen wireshark it takes %.2f times as long%s\n", slower, verdict(slower <= 2))
	return nil
}

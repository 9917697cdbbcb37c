package main

import (
	"fmt"
	"os"
	"strings"
)

// cliffGoal is the most that one edit to a schema should multiply the time by.
const cliffGoal = 1.5

// cliff is a small edit to snapshot.pks that reads the same capture with another form of the language.
type cliff struct {
	name     string
	edits    []edit
	mayFault bool
}

// edit replaces a text that the schema has once.
type edit struct{ from, to string }

func after(line, added string) edit { return edit{line, line + "\n" + added} }

const (
	coord    = "scaled<u18>(1.0 / 256, -512)"
	x, y, z  = "x      Coord\n", "y      Coord\n", "z      Coord\n"
	itemEnd  = "alive  bool"
	entities = "entities [u8]Entity"
)

var cliffs = []cliff{
	{name: "a mask test", edits: []edit{{"moving bool", "moving u1"}, {"if moving", "if moving & 1 != 0"}}},
	{name: "a shift test", edits: []edit{{"moving bool", "moving u1"}, {"if moving", "if moving >> 0 & 1 == 1"}}},
	{name: "a let in the item", edits: []edit{after(itemEnd, "let _h = health")}},
	{name: "a let in the root", edits: []edit{after(entities, "let _t = tick")}},
	{name: "a check of two fields", edits: []edit{after(itemEnd, "check health <= id + 100")}},
	{name: "a run-time width", edits: []edit{
		{"struct Entity", "struct Entity(w)"}, {"yaw    u9", "yaw uint(w)"}, {entities, entities + "(min(9, seq + 9))"},
	}},
	{name: "a region in the item", edits: []edit{
		{x, "p sized_bits<P>(54)\n"}, {y, ""}, {z, ""}, after(coord, "struct P { x Coord; y Coord; z Coord }"),
	}},
	{name: "a store of the list", edits: []edit{after(coord, "table T [u16][u8]Entity"),
		after(entities, "store T[seq] = entities")}},
	{name: "a count in an earlier field", edits: []edit{{entities, "n u8\nentities [n]Entity"}}},
	{name: "a list to the end", edits: []edit{{entities, "n u8\nentities [...]Entity"}}},
	{name: "a delta never taken", edits: []edit{after(entities, "if tick == 0 { d delta<u8> }")}},
	{name: "a step of 0.01", edits: []edit{{coord, "scaled<u18>(0.01, -512)"}}},
	{name: "float(min, max, res)", edits: []edit{{coord, "float(0, 2621.43, 0.01)"}}},
	// The capture's bits are not always a unit quaternion, so this one also times errors.
	{name: "a quat in the item", edits: []edit{{y, "q quat(11)\n"}, {z, "_ u1\n"}}, mayFault: true},
}

func (c cliff) apply(schema string) (string, error) {
	for _, e := range c.edits {
		count := strings.Count(schema, e.from)
		if count != 1 {
			return "", fmt.Errorf("%s: the schema has %q %d times", c.name, e.from, count)
		}
		schema = strings.Replace(schema, e.from, e.to, 1)
	}
	return schema, nil
}

// cliffs prints the time with each edit as a multiple of the time without it.
func (b *bench) cliffs() error {
	plain, err := os.ReadFile(snapshot.schema)
	if err != nil {
		return err
	}
	capture, err := snapshot.capture(b, min(b.packets, mostRecords))
	if err != nil {
		return err
	}
	jobs := []struct {
		name string
		with func(schema string) job
	}{
		{"json", func(schema string) job { return b.json(schema, capture) }},
		{"filter", func(schema string) job { return b.filter(schema, capture, snapshot.filter) }},
	}
	fmt.Printf("\ncliffs: snapshot with one edit, as a multiple of without; the goal is %g\n", cliffGoal)
	for _, c := range cliffs {
		edited, err := c.apply(string(plain))
		if err != nil {
			return err
		}
		path := b.path("cliff.pks")
		if err := os.WriteFile(path, []byte(edited), 0o666); err != nil {
			return err
		}
		fmt.Printf("  %-28s", c.name)
		worst := 0.0
		for _, j := range jobs {
			if !chosen(b.jobs, j.name) {
				continue
			}
			withEdit := j.with(path)
			withEdit.mayFault = c.mayFault
			least, err := b.alternate(withEdit, j.with(snapshot.schema))
			if err != nil {
				return err
			}
			slowdown := least[0].times(least[1])
			worst = max(worst, slowdown)
			fmt.Printf("  %s %5.2f", j.name, slowdown)
		}
		fmt.Println(verdict(worst <= cliffGoal))
	}
	return nil
}

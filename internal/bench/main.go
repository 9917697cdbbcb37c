// Command bench measures pktool beside decoders written by hand for one protocol each, and beside tshark
// if that is installed. Run it from the module's root, as `make bench` does.
//
// Every figure is CPU time of a whole process on one core, with its output discarded. A job and its
// baseline take turns, and their least times are divided, since other work on the machine only adds time.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const here = "internal/bench"

// bench holds the programs and the files of a run.
type bench struct {
	dir             string
	program         string // pktool
	packets, rounds int
	only, jobs      string // lists with commas; "" is all
	made            map[string]bool
}

// section is a part of the report.
type section struct {
	name    string
	measure func(*bench) error
}

var sections = []section{
	{"skirmish", skirmish.measure},
	{"snapshot", snapshot.measure},
	{"cliffs", (*bench).cliffs},
	{"scaling", (*bench).scaling},
	{"tshark", (*bench).tshark},
	{"mixed", mixed.measure},
	{"unity", unity.measure},
}

func main() {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	b := bench{made: map[string]bool{}}
	flag.IntVar(&b.packets, "packets", 1_000_000, "packets in the skirmish and snapshot captures")
	flag.IntVar(&b.rounds, "rounds", 5, "runs of each job and of its baseline")
	flag.StringVar(&b.only, "only", "", "run only these `sections`, of "+strings.Join(names, ","))
	flag.StringVar(&b.jobs, "jobs", "", "run only these `jobs`, of json,csv,filter,count,stats,roundtrip,encode")
	flag.StringVar(&b.program, "pktool", "", "measure this `program`, such as a release; by default one built from the module")
	flag.StringVar(&b.dir, "dir", "", "keep programs and workloads in this `folder`; by default a temporary one")
	flag.Parse()
	log.SetFlags(0)
	for name := range strings.SplitSeq(b.only, ",") {
		if name != "" && !slices.Contains(names, name) {
			log.Fatalf("-only: %q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

// chosen reports whether a flag's list has a name. An empty list has all.
func chosen(list, name string) bool {
	return list == "" || slices.Contains(strings.Split(list, ","), name)
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) run() (err error) {
	if b.dir == "" {
		b.dir, err = os.MkdirTemp("", "pktool-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if err := os.MkdirAll(b.dir, 0o777); err != nil {
		return err
	}
	if b.program == "" {
		b.program, err = b.build("cmd/pktool", "pktool")
		if err != nil {
			return err
		}
	}
	fmt.Printf("%s/%s, %d cores, %s; %d packets, the least of %d runs\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.packets, b.rounds)
	for _, s := range sections {
		if !chosen(b.only, s.name) {
			continue
		}
		if err := s.measure(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// once returns the path of a file, and runs the command that makes it unless this run already has.
func (b *bench) once(name string, command func(path string) job) (string, error) {
	path := b.path(name)
	if b.made[name] {
		return path, nil
	}
	b.made[name] = true
	_, err := command(path).run(nil)
	return path, err
}

// build compiles the program in a folder of the module.
func (b *bench) build(folder, name string) (string, error) {
	return b.once(name+".exe", func(path string) job {
		return job{line: []string{"go", "build", "-o", path, "./" + folder}, cores: runtime.NumCPU()}
	})
}

func (b *bench) pktool(schema, input string, args ...string) job {
	return job{line: slices.Concat([]string{b.program}, args, []string{"-s", schema, input})}
}

// verdict marks a figure that is worse than its goal.
func verdict(met bool) string {
	if met {
		return ""
	}
	return "  missed"
}

package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// corpusPrefix starts the name of each file that pktool adds to a Go target's corpus for a while.
const corpusPrefix = "pktool-case-"

// addToCorpus writes corpus files, and returns a function that removes them with the folders that it made.
func addToCorpus(folder string, corpus [][]byte) (cleanUp func(), err error) {
	var made []string
	for dir := folder; len(made) < 3; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		made = append(made, dir)
	}
	removeAdded := func() {
		entries, _ := os.ReadDir(folder) // a folder that cannot be read has nothing of ours
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), corpusPrefix) {
				os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	}
	removeAdded() // what a run that was killed has left
	err = os.MkdirAll(folder, 0o777)
	for i := 0; i < len(corpus) && err == nil; i++ {
		file := filepath.Join(folder, fmt.Sprintf("%s%06d", corpusPrefix, i))
		err = os.WriteFile(file, fmt.Appendf(nil, "go test fuzz v1\n[]byte(%q)\n", corpus[i]), 0o666)
	}
	return func() {
		removeAdded()
		for _, dir := range made {
			os.Remove(dir) // unless the engine has saved a finding there
		}
	}, err
}

// addedIndex returns which of count temporary inputs an entry of the corpus is.
func addedIndex(entry string, count int) (index int, ok bool) {
	digits, added := strings.CutPrefix(entry, corpusPrefix)
	index, err := strconv.Atoi(digits)
	return index, added && err == nil && 0 <= index && index < count
}

// RunOwn runs the target's own seeds and testdata, as go test would. If they fail, it returns those that had begun too.
func (g *GoTest) RunOwn(ctx context.Context, timeout time.Duration) (result GoResult, inputs [][]byte, err error) {
	ending, log, err := g.test(ctx, timeout, nil, "-test.run", "^"+g.Name+"$")
	if err != nil || !ending.Failed() {
		return GoResult{Result: ending}, nil, err
	}
	if log.entries == nil {
		return result, nil, fmt.Errorf("%s fails before its first input\n%s", g.Name, log.text())
	}
	result = GoResult{Result: ending, Sent: len(log.entries)}
	for i, entry := range log.entries {
		input, err := g.readEntry(ctx, entry)
		if err != nil {
			return result, nil, fmt.Errorf("%w\n%s", err, log.text())
		}
		inputs = append(inputs, input)
		if entry == log.entry {
			result.Blamed = i
		}
	}
	return result, inputs, nil
}

// readEntry returns the input that go test names so: a seed by its number, or a file of testdata.
func (g *GoTest) readEntry(ctx context.Context, entry string) ([]byte, error) {
	if digits, isSeed := strings.CutPrefix(entry, "seed#"); isSeed {
		err := g.loadSeeds(ctx)
		number, _ := strconv.Atoi(digits) // go test wrote it
		if err != nil || number < 0 || number >= len(g.seeds) {
			return nil, errors.Join(fmt.Errorf("%s fails on its own seeds, and %s cannot be read", g.Name, entry), err)
		}
		return g.seeds[number], nil
	}
	text, err := os.ReadFile(filepath.Join(g.corpusFolder(), entry))
	if err != nil {
		return nil, err
	}
	_, literal, _ := strings.Cut(strings.TrimSpace(string(text)), "[]byte(")
	input, err := strconv.Unquote(strings.TrimSuffix(literal, ")"))
	if err != nil {
		return nil, fmt.Errorf("the corpus file %s does not hold one []byte", entry)
	}
	return []byte(input), nil
}

// seedWriter is a test file that writes out what a target gave to f.Add. Go has no way to ask for that, so it reads
// a private field of testing.F; should the field change, it panics, and the failure is reported without its input.
const seedWriter = `package %s

import (
	pktoolJSON "encoding/json"
	pktoolOS "os"
	pktoolReflect "reflect"
	pktoolTesting "testing"
)

func FuzzPktoolSeeds(f *pktoolTesting.F) {
	%s(f)
	var seeds [][]byte
	corpus := pktoolReflect.ValueOf(f).Elem().FieldByName("corpus")
	for i := 0; i < corpus.Len(); i++ {
		seeds = append(seeds, corpus.Index(i).FieldByName("Values").Index(0).Elem().Bytes())
	}
	text, _ := pktoolJSON.Marshal(seeds)
	if err := pktoolOS.WriteFile(%q, text, 0600); err != nil {
		f.Fatal(err)
	}
}
`

// loadSeeds builds the package with seedWriter laid over it, and runs that on no input.
func (g *GoTest) loadSeeds(ctx context.Context) error {
	if g.seeds != nil {
		return nil
	}
	pkg, err := g.packageName()
	if err != nil {
		return err
	}
	source := filepath.Join(g.scratch, "seeds.go")
	overlay := filepath.Join(g.scratch, "overlay.json")
	seeds := filepath.Join(g.scratch, "seeds.json")
	files := map[string]string{filepath.Join(g.folder, "pktool_seeds_test.go"): source}
	replace, err := json.Marshal(struct{ Replace map[string]string }{files})
	if err != nil {
		return err
	}
	if err := os.WriteFile(overlay, replace, 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(source, fmt.Appendf(nil, seedWriter, pkg, g.Name, seeds), 0o600); err != nil {
		return err
	}
	_, err = goOutput(ctx, g.folder, "test", "-overlay", overlay, "-vet=off", "-count=1", "-run", "^FuzzPktoolSeeds$/^$", ".")
	if err != nil {
		return err
	}
	text, err := os.ReadFile(seeds)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &g.seeds)
}

// packageName returns the package clause of the target's file, which may end in _test.
func (g *GoTest) packageName() (string, error) {
	declares := regexp.MustCompile(`(?ms)^package\s+([\pL\d_]+).*^func\s+` + g.Name + `\(`)
	entries, err := os.ReadDir(g.folder)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(g.folder, entry.Name()))
		if err != nil {
			return "", err
		}
		match := declares.FindSubmatch(text)
		if match != nil {
			return string(match[1]), nil
		}
	}
	return "", fmt.Errorf("no test file in %s declares %s", g.folder, g.Name)
}

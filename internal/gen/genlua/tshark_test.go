package genlua_test

import (
	"bytes"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/gen/genlua"
	"github.com/pktool/pktool/schema"
)

// shark is a folder of dissectors and captures for tshark.
type shark struct {
	t       *testing.T
	folder  string
	scripts []string
}

func newShark(t *testing.T) *shark {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("it needs tshark")
	}
	t.Parallel()
	return &shark{t: t, folder: t.ArtifactDir()}
}

func (s *shark) write(name string, content []byte) string {
	path := filepath.Join(s.folder, name)
	require.NoError(s.t, os.WriteFile(path, content, 0o666))
	return path
}

func (s *shark) load(name string, loaded *schema.Schema) *genlua.Dissector {
	dissector, err := genlua.Generate(loaded, name)
	require.NoError(s.t, err)
	s.scripts = append(s.scripts, "-X", "lua_script:"+s.write(name+".lua", dissector.Lua))
	return dissector
}

// run returns tshark's output, which must not speak of a fault in a dissector.
func (s *shark) run(capture string, args ...string) string {
	var stderr bytes.Buffer
	tshark := exec.CommandContext(s.t.Context(), "tshark", slices.Concat([]string{"-n", "-r", capture}, s.scripts, args)...)
	tshark.Stderr = &stderr
	output, err := tshark.Output()
	require.NoError(s.t, err, stderr.String())
	require.NotContains(s.t, stderr.String(), "Lua")
	for _, fault := range []string{"Lua Error", "Dissector bug"} {
		at := bytes.Index(output, []byte(fault))
		if at >= 0 {
			s.t.Fatalf("%.400s", output[at:])
		}
	}
	return string(output)
}

// item is a line of Wireshark's tree.
type item struct {
	filter, label, show string
	pos, size           int // in bytes
	children            []*item
}

var (
	attribute = regexp.MustCompile(`(\w+)="([^"]*)"`)
	cutMark   = regexp.MustCompile(` ?\[(truncated|…)\] ?`)
)

// trees returns the items of some protocols' messages in the whole capture, by frame.
func (s *shark) trees(capture, protocols string, args ...string) (frames [][]*item) {
	var open []*item
	for tag := range strings.SplitSeq(s.run(capture, append(args, "-T", "pdml", "-J", protocols)...), "<") {
		tag = "<" + strings.TrimSpace(tag)
		switch {
		case tag == "<packet>":
			frames = append(frames, nil)
		case tag == "</field>" || tag == "</proto>":
			open = open[:len(open)-1]
		case strings.HasPrefix(tag, "<field ") || strings.HasPrefix(tag, "<proto "):
			next := parseItem(tag)
			if len(open) > 0 {
				open[len(open)-1].children = append(open[len(open)-1].children, next)
			} else if strings.HasSuffix(next.label, "(pktool)") {
				frames[len(frames)-1] = append(frames[len(frames)-1], next)
			}
			if !strings.HasSuffix(tag, "/>") {
				open = append(open, next)
			}
		}
	}
	return frames
}

func parseItem(tag string) *item {
	values := map[string]string{}
	for _, match := range attribute.FindAllStringSubmatch(tag, -1) {
		values[match[1]] = html.UnescapeString(match[2])
	}
	parsed := &item{filter: values["name"], label: cutMark.ReplaceAllString(values["showname"], ""), show: values["show"]}
	if parsed.label == "" {
		parsed.label = parsed.show
	}
	parsed.pos, _ = strconv.Atoi(values["pos"])
	parsed.size, _ = strconv.Atoi(values["size"])
	return parsed
}

func (it *item) String() string { return fmt.Sprintf("%s %q", it.filter, it.label) }

// find returns the first item at or below this one whose filter name has a suffix, or nil.
func (it *item) find(suffix string) *item {
	if strings.HasSuffix(it.filter, suffix) {
		return it
	}
	for _, child := range it.children {
		found := child.find(suffix)
		if found != nil {
			return found
		}
	}
	return nil
}

package fuzz

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/outfile"
	"github.com/pktool/pktool/internal/terminal"
)

// record is a line of a saved finding. The last line is the case, and any others are what the reader must have had first.
type record struct {
	Payload  string            `json:"payload"`
	From     string            `json:"from,omitempty"`
	Channel  *int              `json:"channel,omitempty"`
	Variants []json.RawMessage `json:"variants,omitempty"`
	Kind     Kind              `json:"kind,omitempty"`
	Path     string            `json:"path,omitempty"`
	Message  string            `json:"message,omitempty"`
	Cut      bool              `json:"cut,omitempty"`
	Flaky    bool              `json:"flaky,omitempty"`
	AtExit   bool              `json:"at_exit,omitempty"`
	setting
}

// save writes a finding under a name that depends only on its kind and its messages.
func (r *runner) save(f *Finding) error {
	if r.Out == "" {
		return nil
	}
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	for i, message := range f.messages {
		line := record{Payload: hex.EncodeToString(message), From: r.From.String(), Channel: r.Channel, Variants: r.variants}
		if i == len(f.messages)-1 {
			line.Kind, line.Path, line.Message = f.Kind, f.Path, f.Message
			line.Cut, line.Flaky, line.AtExit = f.cut, f.Flaky, f.atExit
			line.setting = r.settingOf(f.messages)
		}
		if err := lines.Encode(line); err != nil {
			return err
		}
	}
	path := filepath.Join(r.Out, fmt.Sprintf("%s-%s.jsonl", f.Kind, digestOf(f.messages)))
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return fmt.Errorf("cannot save a finding: %w", err)
	}
	file, err := outfile.Create(path, nil)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := file.Write(text.Bytes()); err != nil {
		return err
	}
	if err = file.Commit(); err == nil {
		r.setFile(f, path)
	}
	return err
}

func digestOf(messages [][]byte) string {
	hash := sha256.New()
	for _, message := range messages {
		fmt.Fprintf(hash, "%x\n", message)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}

func (r *runner) setFile(f *Finding, path string) {
	if f.File = path; r.Reproduce != nil {
		f.Reproduce = r.Reproduce(path)
	}
}

// saved is a finding of an earlier run.
type saved struct {
	file     string
	messages [][]byte
	last     record
}

// loadSaved reads the findings to rerun. Those of the other sender are left out.
func (r *runner) loadSaved() (all []saved, err error) {
	files := r.Rerun
	if files == nil && r.Out != "" {
		entries, err := os.ReadDir(r.Out)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".jsonl") {
				files = append(files, filepath.Join(r.Out, entry.Name()))
			}
		}
	}
	for _, file := range files {
		s, err := readSaved(file)
		if err != nil {
			return nil, err
		}
		if from := r.From.String(); r.Rerun != nil || s.last.From == "" || from == "" || s.last.From == from {
			all = append(all, s)
		}
	}
	if others := len(files) - len(all); others > 0 {
		r.notef("left out %s of the other sender", terminal.Plural(others, "saved finding"))
	}
	if len(files) == 0 && r.Cases == 0 {
		r.notef("there is no saved finding to rerun in %s", r.Out)
	}
	return all, nil
}

func readSaved(file string) (s saved, err error) {
	s.file = file
	var problem error
	source, err := decode.OpenSource([]decode.Input{{Name: file}}, decode.SourceOptions{
		Format: decode.Records, Problem: func(p decode.Problem) { problem = errors.New(p.String()) },
	})
	if err != nil {
		return s, err
	}
	err = source.Each(func(m *decode.Message) error {
		if m.Record.HasPayload {
			s.messages, s.last.From = append(s.messages, slices.Clone(m.Payload)), m.From.String()
		}
		return nil
	})
	if err = errors.Join(err, problem); err == nil && s.messages == nil {
		err = fmt.Errorf("%s is not a saved finding: it has no record with a payload", file)
	}
	if err != nil {
		return s, err
	}
	// The other keys only name the finding, and a record made by hand has none.
	text, err := os.ReadFile(file)
	text = bytes.TrimSpace(text)
	var named record
	if json.Unmarshal(text[bytes.LastIndexByte(text, '\n')+1:], &named) == nil {
		named.From = s.last.From
		// A file without the key may say the same in its message.
		named.Flaky = named.Flaky || strings.Contains(named.Message, "; it did not happen again")
		s.last = named
	}
	return s, err
}

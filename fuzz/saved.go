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
	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/internal/base/terminal"
)

// savedLine is a line of a saved finding. The last line is the case, and any others are what the reader must have had first.
type savedLine struct {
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
	AtReset  bool              `json:"at_reset,omitempty"`
	Session  bool              `json:"session,omitempty"`
	Story    string            `json:"story,omitempty"`
	savedStep
	conditions
	handshake
}

// savedStep is what a message of a session has beside its bytes.
type savedStep struct {
	Reset bool            `json:"reset,omitempty"` // the reader is reset before this message
	Echo  bool            `json:"echo,omitempty"`
	Links []cases.Link    `json:"links,omitempty"`
	Plan  json.RawMessage `json:"plan,omitempty"`
}

// save writes a finding under a name that depends only on its kind and its messages.
func (r *runner) save(f *Finding) error {
	if r.Out == "" {
		return nil
	}
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	for i, message := range f.messages {
		line := savedLine{Payload: hex.EncodeToString(message), From: r.From.String(), Channel: r.Channel, Variants: r.variants}
		if f.session != nil {
			m := &f.session[i]
			line.savedStep = savedStep{m.Fresh, m.Echo, m.Links, r.conversation.SavePlan(m)}
		}
		r.client.describe(&line, message, i == len(f.messages)-1)
		if i == len(f.messages)-1 {
			line.Session = f.session != nil
			line.Story = f.Story
			line.AtReset = f.atReset
			line.Kind, line.Path, line.Message = f.Kind, f.Path, f.Message
			line.Cut, line.Flaky, line.AtExit = f.cut, f.Flaky, f.atExit
			line.conditions = r.conditionsOf(f.messages)
		}
		if err := lines.Encode(line); err != nil {
			return err
		}
	}
	path := filepath.Join(r.Out, fmt.Sprintf("%s-%s.jsonl", f.Kind, f.digest()))
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return fmt.Errorf("cannot save a finding: %w", err)
	}
	if err := writeFile(path, text.Bytes()); err != nil {
		return err
	}
	r.setFile(f, path)
	return nil
}

func writeFile(path string, data []byte) error {
	file, err := outfile.Create(path, nil)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Commit()
}

// digest tells a finding's messages from others, which may have the same bytes and take other values from a server.
func (f *Finding) digest() string {
	parts := slices.Clone(f.messages)
	for i, m := range f.session {
		if m.Fresh || m.Echo || len(m.Links) > 0 {
			parts = append(parts, fmt.Appendf(nil, "%d %t %t %#v", i, m.Fresh, m.Echo, m.Links))
		}
	}
	return digestOf(parts)
}

func digestOf(messages [][]byte) string {
	hash := sha256.New()
	for _, message := range messages {
		fmt.Fprintf(hash, "%x\n", message)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}

func (r *runner) setFile(f *Finding, path string) {
	f.File = path
	if r.Reproduce != nil {
		f.Reproduce = r.Reproduce(path)
	}
}

// savedFinding is a finding of an earlier run.
type savedFinding struct {
	file     string
	messages [][]byte
	session  []cases.Message // the same messages
	channels []int           // of those, or -1
	last     savedLine
}

func (s *savedFinding) needsReset() bool { return s.last.AtReset || hasReset(s.session) }

// savedFiles lists the findings to rerun.
func (r *runner) savedFiles() ([]string, error) {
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
	return files, nil
}

// loadSaved reads the findings to rerun. Those of the other sender are left out.
func (r *runner) loadSaved() (all []savedFinding, err error) {
	files, err := r.savedFiles()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		s, err := readSaved(file)
		if err != nil {
			return nil, err
		}
		from := r.From.String()
		if r.Rerun != nil || s.last.From == "" || from == "" || s.last.From == from {
			all = append(all, s)
		}
	}
	others := len(files) - len(all)
	if others > 0 {
		r.notef("left out %s of the other sender", terminal.Plural(others, "saved finding"))
	}
	if len(files) == 0 && r.Cases == 0 {
		r.notef("there is no saved finding to rerun in %s", r.Out)
	}
	return all, nil
}

// readSaved reads the file of a finding.
func readSaved(file string) (s savedFinding, err error) {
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
			s.messages = append(s.messages, slices.Clone(m.Payload))
			s.last.From = m.From.String()
			s.channels = append(s.channels, m.Channel)
		}
		return nil
	})
	err = errors.Join(err, problem)
	if err == nil && s.messages == nil {
		err = fmt.Errorf("%s is not a saved finding: it has no record with a payload", file)
	}
	if err != nil {
		return s, err
	}
	// The other keys only name the finding, and a file made by hand has none.
	text, err := os.ReadFile(file)
	text = bytes.TrimSpace(text)
	var named savedLine
	if json.Unmarshal(text[bytes.LastIndexByte(text, '\n')+1:], &named) == nil {
		named.From = s.last.From
		// A file with no "flaky" key may say so in its message.
		named.Flaky = named.Flaky || strings.Contains(named.Message, "; it did not happen again")
		s.last = named
	}
	if err == nil {
		err = s.readSteps(text)
	}
	return s, err
}

// readSteps makes a session of the messages. In a file that was not saved as one, each has its @echo fields filled.
func (s *savedFinding) readSteps(text []byte) error {
	for _, payload := range s.messages {
		s.session = append(s.session, cases.Message{Payload: payload, Echo: true})
	}
	if !s.last.Session {
		return nil
	}
	lines := json.NewDecoder(bytes.NewReader(text))
	for i := range s.session {
		var line savedLine
		err := lines.Decode(&line)
		m := &s.session[i]
		m.Fresh = line.Reset && i > 0
		m.Echo = line.Echo
		m.Links = line.Links
		if err == nil && line.Plan != nil {
			err = m.LoadPlan(line.Plan)
		}
		if err != nil {
			return fmt.Errorf("%s: message %d of the session is damaged: %w", s.file, i+1, err)
		}
	}
	return nil
}

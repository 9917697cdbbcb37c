package decode

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/pktool/pktool/decode/internal/engine"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// SourceOptions say how inputs become messages. The zero value takes every UDP datagram of a capture.
type SourceOptions struct {
	Format    Format // "" goes by each input's name
	Port      uint16 // the server's; 0 takes every port
	Transport string // such as "enet(crc32)"; "" is plain UDP
	// Prefix reads the length prefix of a tcp transport. A size of 0 asks for more bytes.
	Prefix func(stream []byte) (length uint64, size int, err error)

	From    types.Sender // the sender of messages that do not show theirs
	Channel *int         // the channel of messages that have none
	MaxSize int          // 0 means codec.DefaultSize

	// Problem is told of input that cannot become a message. Reading then goes on.
	Problem func(Problem)
	// Idle is called when a pipe has nothing more for now: it is the time to flush output. An error ends the run.
	Idle func() error

	declared *transport.Transport // in place of Transport, where a schema says it
}

// Problem is damage in an input: a capture cut short, a lost fragment, a line that is not hex.
type Problem struct {
	File    string
	Frame   int // 0 unless it lies in one frame of a capture
	Line    int // 0 unless it lies in a line of text
	Message string
}

// String gives the place and the cause, safe to show on a terminal.
func (p Problem) String() string {
	place := p.File
	switch {
	case p.Line > 0:
		place += fmt.Sprintf(":%d", p.Line)
	case p.Frame > 0:
		place += fmt.Sprintf(": frame %d", p.Frame)
	}
	return terminal.Escape(place + ": " + p.Message)
}

// Summary counts what a [Source] has read.
type Summary struct {
	Messages int
	Problems int

	LogEngine string // the built-in library whose messages those of text input look like, or ""

	Captures    []Contents     // one for each capture among the inputs
	Packets     int            // the datagrams and TCP segments that were taken for the game's
	PacketBytes int64          // their payloads, with the transport's headers, acks and resends
	HeaderBytes int64          // their IP and UDP or TCP headers
	Control     map[string]int // what the transport sent for itself, by kind, such as "ack"

	// Notes tell the user what was assumed or forgotten, and what a capture without messages does hold.
	Notes []string
}

// Source reads the messages of some inputs, once, in order. Only [Source.Progress] may be called while it does.
type Source struct {
	inputs    []Input
	options   SourceOptions
	transport *transport.Transport // nil for plain UDP

	logs engine.LogSampler // tells which engine text input is from

	// skimValues leaves the inside of a record's value unchecked, for a reader that parses it anyway.
	skimValues bool

	bytesRead  atomic.Int64
	bytesTotal int64
	summary    Summary

	connections   connections
	guessedServer netip.AddrPort // the first that had to be guessed, or a later one that is more likely the game's

	input   Input            // the one being read
	message Message          // reused
	packet  transport.Packet // reused
	yield   func(*Message) error
	err     error // what ends the run: an error of yield, Idle or the input
}

// OpenSource checks the options, and that every input exists. It reads nothing, and holds no file open.
func OpenSource(inputs []Input, options SourceOptions) (*Source, error) {
	options.MaxSize = cmp.Or(options.MaxSize, codec.DefaultSize)
	if err := options.Format.check(); err != nil {
		return nil, err
	}
	s := &Source{inputs: inputs, options: options}
	s.connections.source = s
	spec := options.Transport
	if options.declared != nil {
		s.transport = options.declared
	} else if !transport.IsPlain(spec) {
		var err error
		s.transport, err = transport.New(spec, transport.Options{Prefix: options.Prefix, MaxSize: options.MaxSize})
		if err != nil {
			return nil, err
		}
	}
	known := true
	for _, input := range inputs {
		size, err := input.size()
		if err != nil {
			return nil, err
		}
		s.bytesTotal += size
		known = known && size >= 0
	}
	if !known {
		s.bytesTotal = 0
	}
	return s, nil
}

// Each calls yield with every message. The message and its bytes are valid only during the call.
// Each stops at the first error of yield, which it returns, or at an input that cannot be read at all.
// A record need not have a payload: see [Record].
func (s *Source) Each(yield func(*Message) error) error {
	s.yield = yield
	for _, input := range s.inputs {
		s.input = input
		if err := s.readInput(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) readInput() error {
	reader, err := s.open()
	if err != nil {
		return err
	}
	defer reader.Close()
	format := s.formatOf(s.input)
	switch format {
	case Capture:
		err = s.readCapture(reader)
	case Raw:
		err = s.readRaw(reader)
	default:
		err = s.readLines(reader, format)
	}
	s.connections.closeAll()
	if s.err == nil && err != nil {
		return s.input.cannotRead(err)
	}
	return s.err
}

func (s *Source) formatOf(input Input) Format { return cmp.Or(s.options.Format, FormatOf(input.Name)) }

// Progress returns the bytes of input read so far, and the total, which is 0 if it is unknown.
func (s *Source) Progress() (done, total int64) { return s.bytesRead.Load(), s.bytesTotal }

// Summary returns the counts so far.
func (s *Source) Summary() Summary { return s.summary }

// start clears the reused message for the next one.
func (s *Source) start(frame int) *Message {
	s.message = Message{Frame: frame, Channel: -1, FileOffset: -1}
	if len(s.inputs) > 1 {
		s.message.File = s.input.Name
	}
	return &s.message
}

// emit gives a message the defaults for what it lacks, and yields it.
func (s *Source) emit(m *Message) {
	if s.err != nil {
		return
	}
	if m.From == types.UnknownSender {
		m.From = s.options.From
	} else if s.options.From != types.UnknownSender && m.From != s.options.From {
		s.note("--from does not change a sender that the input shows. " +
			"To keep one side, use --where '$from == " + s.options.From.String() + "'")
	}
	if m.Channel < 0 && s.options.Channel != nil {
		m.Channel = *s.options.Channel
	}
	s.summary.Messages++
	if err := s.yield(m); err != nil {
		s.stop(err)
	}
}

// stop ends the run with its first error.
func (s *Source) stop(err error) {
	if s.err == nil {
		s.err = err
	}
}

// report counts a problem in the current input, and tells the user's callback.
func (s *Source) report(p Problem) {
	if s.err != nil {
		return
	}
	p.File = s.input.label()
	s.summary.Problems++
	if s.options.Problem != nil {
		s.options.Problem(p)
	}
}

// note adds to the summary's notes, once.
func (s *Source) note(text string) {
	if !slices.Contains(s.summary.Notes, text) {
		s.summary.Notes = append(s.summary.Notes, text)
	}
}

func (s *Source) tooLarge() error {
	limit := terminal.Bytes(s.options.MaxSize)
	return fmt.Errorf("the message is larger than the limit of %s (raise it with --max-message-size)", limit)
}

// readRaw yields a whole input as one message.
func (s *Source) readRaw(r io.Reader) error {
	payload, err := io.ReadAll(io.LimitReader(r, int64(s.options.MaxSize)+1))
	if err != nil {
		return err
	}
	if len(payload) > s.options.MaxSize {
		s.report(Problem{Message: s.tooLarge().Error()})
		return nil
	}
	m := s.start(1)
	m.Payload = payload
	m.FileOffset = 0
	m.Connection = s.connections.unaddressed()
	s.emit(m)
	return nil
}

// Inputs returns what the source reads.
func (s *Source) Inputs() []Input { return s.inputs }

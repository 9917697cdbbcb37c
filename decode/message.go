package decode

import (
	"net/netip"
	"time"

	"github.com/pktool/pktool/schema/types"
)

// Message is one message of the game, with what is known of where it came from.
type Message struct {
	File     string    // the input's name; set only when there are several
	Frame    int       // the frame that completes it, from 1; for text input, the line
	Time     time.Time // zero when unknown
	Src, Dst netip.AddrPort
	From     types.Sender
	Channel  int // -1 when there is none
	Payload  []byte
	Missing  int // bytes that were sent after Payload but not captured

	// Delivered names the message's type where a declared transport has others than the root.
	Delivered string
	// Arguments are that type's, as a JSON list of integers.
	Arguments string
	// Delivery names how a transport with several ways sent it, such as "unreliable".
	// It is "" for the channel's usual, reliable way.
	Delivery string
	// Opening is what the client connected with, if that was captured, in a form that only pktool reads.
	Opening string

	// Connection numbers the connections from 1, over all inputs. Both directions
	// share a number, and a restart takes a new one. Text without addresses is one connection.
	Connection int
	// Reconnects counts the earlier connections between the same addresses in this input.
	Reconnects int
	// FileOffset is where Payload lies in the input file, or -1 if it does not lie there in one piece.
	FileOffset int64
	// Record holds the other keys of an input record. It is nil for other input.
	Record *Record
}

// Record is what an input record holds beside a message's envelope. The byte slices are JSON text, nil when absent.
type Record struct {
	Type       string
	HasPayload bool
	Value      []byte
	Baseline   []byte
	Variants   []byte
	Error      []byte

	valueOffset int // in its line
}

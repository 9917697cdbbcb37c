package transports_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

var le, be = binary.LittleEndian, binary.BigEndian

// promise is what a way of sending gives its receiver.
type promise int

const (
	ordered      promise = iota // each message once, in order
	unordered                   // each message once
	newest                      // only those that were not overtaken
	newestOrLate                // those, and perhaps some that were overtaken, each once
	unnumbered                  // whatever arrives
)

// way is one kind of delivery on one channel.
type way struct {
	promise promise
	channel int
	resends bool                          // and so it may cut a message into pieces
	pieces  func(message []byte) [][]byte // each with its header
}

// sender is a small model of a transport's sending side.
type sender struct {
	ways     []way
	datagram func(pieces [][]byte) []byte
	merges   bool // a datagram may hold several pieces
	// unmarked says that nothing marks a message's first piece, so a gap costs the message after it too.
	unmarked bool
}

const pieceSize = 16

func cut(message []byte) [][]byte { return slices.Collect(slices.Chunk(message, pieceSize)) }

// counter returns the numbers from first on.
func counter(first uint32) func() uint32 {
	return func() uint32 { first++; return first - 1 }
}

// Each sender's numbers begin this far before they wrap.
const beforeWrap = 9

func kcpSegments(conversation uint32) func([]byte) [][]byte {
	sequence := counter(1<<32 - beforeWrap)
	return func(message []byte) [][]byte {
		pieces := cut(message)
		for i, data := range pieces {
			header := append(le.AppendUint32(nil, conversation), 81, byte(len(pieces)-1-i), 128, 0)
			for _, n := range []uint32{0, sequence(), 0, uint32(len(data))} {
				header = le.AppendUint32(header, n)
			}
			pieces[i] = append(header, data...)
		}
		return pieces
	}
}

func kcpSender() sender {
	return sender{
		ways:     []way{{ordered, 7, true, kcpSegments(7)}, {ordered, 8, true, kcpSegments(8)}},
		datagram: func(pieces [][]byte) []byte { return slices.Concat(pieces...) },
		merges:   true, unmarked: true,
	}
}

func kcp2kSender() sender {
	segments := kcpSegments(0)
	reliable := func(message []byte) [][]byte {
		pieces := segments(append([]byte{3}, message...))
		for i := range pieces {
			pieces[i] = append([]byte{1, 9, 9, 9, 9}, pieces[i]...)
		}
		return pieces
	}
	unreliable := func(message []byte) [][]byte { return [][]byte{append([]byte{2, 9, 9, 9, 9, 4}, message...)} }
	return sender{
		ways:     []way{{ordered, 0, true, reliable}, {unnumbered, 1, false, unreliable}},
		datagram: func(pieces [][]byte) []byte { return pieces[0] },
		unmarked: true,
	}
}

func rakNetSender() sender {
	const first = 1<<24 - beforeWrap
	u24 := func(n uint32) []byte { return le.AppendUint32(nil, n)[:3] }
	number, reliable, split := counter(first), counter(first), counter(1<<16-beforeWrap)
	order, sequence := [4]uint32{first, first}, [4]uint32{}
	newWay := func(reliability byte, p promise, channel int) way {
		resends := reliability >= 2
		return way{p, channel, resends, func(message []byte) [][]byte {
			var place []byte
			switch p {
			case ordered:
				place = append(u24(order[channel]), byte(channel))
				order[channel], sequence[channel] = order[channel]+1, 0
			case newest, newestOrLate:
				place = append(slices.Concat(u24(sequence[channel]), u24(order[channel])), byte(channel))
				sequence[channel]++
			}
			pieces, id := cut(message), uint16(split())
			for i, data := range pieces {
				header := be.AppendUint16([]byte{reliability << 5}, uint16(8*len(data)))
				if resends {
					header = append(header, u24(reliable())...)
				}
				header = append(header, place...)
				if len(pieces) > 1 {
					header[0] |= 0x10
					header = be.AppendUint32(be.AppendUint16(be.AppendUint32(header, uint32(len(pieces))), id), uint32(i))
				}
				pieces[i] = append(header, data...)
			}
			return pieces
		}}
	}
	return sender{
		ways: []way{
			newWay(0, unordered, -1), newWay(1, newest, 2), newWay(2, unordered, -1),
			newWay(3, ordered, 0), newWay(3, ordered, 1), newWay(4, newest, 3),
			newWay(1, newestOrLate, 0), newWay(4, newestOrLate, 1), // among ordered messages
		},
		datagram: func(pieces [][]byte) []byte {
			return slices.Concat([]byte{0x84}, u24(number()), slices.Concat(pieces...))
		},
		merges: true,
	}
}

func photonSender() sender {
	const first = 1<<32 - beforeWrap
	command := func(kind byte, channel int, data []byte, numbers ...uint32) []byte {
		header := be.AppendUint32([]byte{kind, byte(channel), 0, 4}, uint32(8+4*len(numbers)+len(data)))
		for _, n := range numbers {
			header = be.AppendUint32(header, n)
		}
		return append(header, data...)
	}
	reliable := func(whole, fragment byte, p promise, channel int) way {
		sequence := counter(first)
		return way{p, channel, true, func(message []byte) [][]byte {
			pieces, start := cut(message), sequence()
			if len(pieces) == 1 {
				return [][]byte{command(whole, channel, message, start)}
			}
			for i, data := range pieces {
				number := start
				if i > 0 {
					number = sequence()
				}
				pieces[i] = command(fragment, channel, data, number, start, uint32(len(pieces)), uint32(i), uint32(len(message)),
					uint32(i*pieceSize))
			}
			return pieces
		}}
	}
	unreliable := func(kind byte, p promise) way {
		number := counter(first)
		return way{p, 0, false, func(message []byte) [][]byte { return [][]byte{command(kind, 0, message, 0, number())} }}
	}
	return sender{
		ways: []way{
			reliable(6, 8, ordered, 0), reliable(6, 8, ordered, 1), reliable(14, 15, unordered, 0),
			unreliable(7, newest), unreliable(11, unordered),
		},
		datagram: func(pieces [][]byte) []byte {
			data := slices.Concat([]byte{0, 1, 0xcc, byte(len(pieces))}, make([]byte, 12), slices.Concat(pieces...))
			be.PutUint32(data[12:], ^crc32.ChecksumIEEE(data))
			return data
		},
		merges: true,
	}
}

// webSocketFrame is masked if it has a key.
func webSocketFrame(final bool, opcode byte, key, data []byte) []byte {
	frame := []byte{opcode, byte(len(data))}
	if len(data) > 0xffff {
		frame = be.AppendUint64([]byte{opcode, 127}, uint64(len(data)))
	} else if len(data) > 125 {
		frame = be.AppendUint16([]byte{opcode, 126}, uint16(len(data)))
	}
	if final {
		frame[0] |= 0x80
	}
	if key == nil {
		return append(frame, data...)
	}
	frame[1] |= 0x80
	frame = append(frame, key...)
	for i, b := range data {
		frame = append(frame, b^key[i%4])
	}
	return frame
}

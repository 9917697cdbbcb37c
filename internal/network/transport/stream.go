package transport

import "errors"

// maxPrefix is the most bytes that a length prefix, or the signature that starts a message, may take.
const maxPrefix = 32

// framing is how messages lie in a byte stream.
type framing struct {
	prefix func([]byte) (length uint64, size int, err error)
	// find returns where the first message starts, or -1. It is nil when messages have no signature to look for.
	find func([]byte) int
}

// stream cuts one direction's bytes into length-prefixed messages.
type stream struct {
	*framing
	side    *side
	channel int

	head     []byte // an unfinished prefix; when desynced, the last bytes searched
	body     []byte
	length   uint64 // of the current message
	need     uint64 // its bytes that are still to come
	discard  bool   // it is already reported as lost
	desynced bool   // where messages start is unknown
	skipped  int    // bytes passed while desynced
	lease    lease
}

// isIdle reports whether the stream is as new: between two messages, with nothing to report.
func (s *stream) isIdle() bool {
	return s.need == 0 && len(s.head) == 0 && !s.desynced && s.skipped == 0 && s.side.evicted == 0
}

// write takes the next bytes.
func (s *stream) write(data []byte) {
	for len(data) > 0 {
		switch {
		case s.desynced:
			data = s.search(data)
		case s.need == 0:
			data = s.readPrefix(data)
		default:
			data = s.readBody(data)
		}
	}
}

func (s *stream) readPrefix(data []byte) (rest []byte) {
	held := len(s.head)
	s.head = append(s.head, data[:min(len(data), maxPrefix-held)]...)
	length, size, err := s.prefix(s.head)
	if err == nil && size == 0 {
		if len(s.head) < maxPrefix {
			return nil
		}
		err = errors.New("it is longer than 32 bytes")
	}
	s.head = s.head[:0]
	if err != nil {
		s.side.lost("a length prefix cannot be read: %v", err)
		s.desynced, s.skipped = true, held+1
		return data[1:]
	}
	s.length, s.need = length, length
	s.discard = length > uint64(s.side.pool.maxSize)
	switch {
	case s.discard:
		s.side.tooLarge(length)
		if s.find != nil {
			s.need, s.desynced = 0, true
		}
	case length == 0:
		s.side.message(s.channel, chunk{data: data[:0]})
	}
	return data[max(size-held, 0):]
}

func (s *stream) readBody(data []byte) (rest []byte) {
	n := int(min(s.need, uint64(len(data))))
	s.need -= uint64(n)
	switch {
	case s.discard:
	case uint64(n) == s.length:
		s.side.message(s.channel, chunk{data: data[:n]})
	case s.need == 0:
		s.side.message(s.channel, chunk{data: append(s.body, data[:n]...)})
		s.dropBody()
	default:
		if s.lease.evict == nil {
			s.lease.evict = s.evict
		}
		s.body = append(s.body, data[:n]...)
		s.side.pool.grow(&s.lease, n)
	}
	return data[n:]
}

// search passes over bytes until a message starts.
func (s *stream) search(data []byte) (rest []byte) {
	if s.find == nil {
		s.skipped += len(data)
		return nil
	}
	data = append(s.head, data...)
	at := s.find(data)
	if at < 0 {
		passed := max(len(data)-maxPrefix, 0)
		s.skipped += passed
		s.head = append([]byte(nil), data[passed:]...)
		return nil
	}
	s.skipped += at
	s.head, s.desynced = nil, false
	s.reportSkipped()
	return data[at:]
}

// skip passes over n bytes that were not captured.
func (s *stream) skip(n int) {
	switch {
	case n == 0:
	case uint64(n) <= s.need:
		if !s.discard {
			s.side.lost("a gap: %d bytes inside a message of %d bytes are not in the capture", n, s.length)
		}
		s.need -= uint64(n)
		s.discard = true
		s.dropBody()
	default:
		s.side.lost("a gap: %d bytes of the stream are not in the capture, and with them the start of a message", n)
		s.desync()
	}
}

// desync forgets where messages start, after a gap that the caller has reported.
func (s *stream) desync() {
	s.skipped += len(s.head) + len(s.body)
	s.head, s.need, s.desynced = nil, 0, true
	s.dropBody()
}

// close reports what is unfinished, and leaves the stream as new.
func (s *stream) close() {
	switch {
	case s.desynced:
		s.skipped += len(s.head)
		s.reportSkipped()
	case len(s.head) > 0:
		s.side.lost("the stream ends inside a length prefix")
	case s.need > 0 && !s.discard:
		s.side.lost("the stream ends after %d of a message's %d bytes", len(s.body), s.length)
	}
	s.head, s.need, s.desynced = nil, 0, false
	s.dropBody()
}

func (s *stream) reportSkipped() {
	if s.skipped > 0 {
		s.side.lost("%d bytes of the stream were skipped, since no whole message is known to start in them", s.skipped)
		s.skipped = 0
	}
}

func (s *stream) evict() {
	s.side.evicted += len(s.body)
	s.body, s.discard = nil, true
}

func (s *stream) dropBody() {
	s.body = nil
	s.side.pool.release(&s.lease)
}

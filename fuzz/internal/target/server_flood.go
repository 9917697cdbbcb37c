package target

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pktool/pktool/internal/base/terminal"
)

// Noise is the bytes that a server sends or prints, beyond an allowance for each message that it gets.
const (
	packetNoise  = 1 << 10 // what a packet counts beside its bytes
	allowance    = 8 << 10
	noiseLimit   = 2 << 20 // the noise at which the run pauses, to see whether it goes on unasked
	quietWindow  = 50 * time.Millisecond
	quietAtMost  = 256 << 10 // in that window
	floodAtLeast = 10        // windows, however short the timeout
)

var errFloodsLink = fmt.Errorf("the server floods its connection: it sent more than %s for one message",
	terminal.Bytes(mostHeld))

// deductAllowance takes the allowance for one message off the noise.
func (s *Server) deductAllowance(payload []byte) { s.noise = max(s.noise-allowance-4*len(payload), 0) }

// printed returns how much the server has printed since the last call.
func (s *Server) printed() int {
	if s.process == nil {
		return 0
	}
	return s.process.printed()
}

// checkFlood returns an error if the server keeps sending or printing when it is sent nothing.
func (s *Server) checkFlood(ctx context.Context) error {
	s.noise += s.printed()
	if s.noise < noiseLimit {
		return nil
	}
	return s.awaitQuiet(ctx)
}

func (s *Server) awaitQuiet(ctx context.Context) error {
	windows := max(int(s.Timeout/quietWindow), floodAtLeast)
	sent := 0
	printed := s.printed()
	for range windows {
		s.noise = 0
		err := s.listen(ctx, quietWindow)
		if err != nil {
			return err
		}
		sent = s.noise
		printed = s.printed()
		if sent+printed <= quietAtMost {
			return nil
		}
	}
	lasted := time.Duration(windows) * quietWindow
	if printed > sent {
		return fmt.Errorf("the server floods its output: it kept printing for %v while it was sent nothing\n%s",
			lasted, s.process.lastLines())
	}
	return fmt.Errorf("the server floods its connection: it kept sending for %v while it was sent nothing", lasted)
}

// listen reads both links for some time. It fails only if the run cannot go on.
func (s *Server) listen(ctx context.Context, limit time.Duration) error {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline) && ctx.Err() == nil; {
		before := s.noise
		s.pollLinks(time.Now())
		if s.noise == before {
			time.Sleep(time.Millisecond)
		}
	}
	for _, l := range []*link{s.cases, s.probes} {
		if l != nil && errors.Is(l.ended, errFloodsLink) {
			return l.ended
		}
	}
	return ctx.Err()
}

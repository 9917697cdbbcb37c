package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// probe is a message whose reply shows that the server has got past the case before it.
// It has a connection of its own, so that no reply to a case is taken for that, and a session is left as it is.
type probe struct {
	payload []byte
	active  bool    // the server replies to it. Otherwise it only serves to find a closed port
	prelude bool    // its connection needs the prelude
	opening []Reply // what that connection had before the first probe
	echoed  []byte  // the payload with the values of those
}

// Died is the error of a server that did not live through the search for a probe.
type Died struct{ After [][]byte }

func (d *Died) Error() string { return errPortClosed.Error() }

// Probing reports whether each message is followed by a probe.
func (s *Server) Probing() bool { return s.probe.active }

// Confirms reports whether an ack or a probe shows when the server has dealt with a message.
func (s *Server) Confirms() bool { return s.probe.active || s.acks }

// FindProbe chooses the probe: the one given, which must get a reply, or else, where the transport
// has no acks, the first valid message that gets two. It needs [Server.Open] first.
func (s *Server) FindProbe(ctx context.Context) error {
	switch {
	case s.Probe != nil:
		return s.checkProbe(ctx)
	case s.acks:
		return nil
	}
	err := s.tryValidMessages(ctx, briefWait)
	if err != nil || s.probe.active || s.Lenient || s.probes == nil {
		return s.endProbeSearch(err)
	}
	// The server may be slow, or still loading.
	l := s.probes
	late, _ := s.await(ctx, l, s.Timeout, func() bool { return l.received > 0 }) // what ends it shows in the next exchange too
	if late {
		err = s.tryValidMessages(ctx, min(gracePeriod, s.Timeout))
	}
	return s.endProbeSearch(err)
}

func (s *Server) endProbeSearch(err error) error {
	if !s.probe.active {
		s.hangUp(&s.probes)
	}
	return err
}

func (s *Server) checkProbe(ctx context.Context) error {
	replied, err := s.tryProbe(ctx, s.Timeout)
	if err == nil && !replied && len(s.Prelude) > 0 {
		s.hangUp(&s.probes)
		s.probe.prelude = true
		replied, err = s.tryProbe(ctx, s.Timeout)
	}
	s.probe.active = replied
	switch {
	case errors.Is(err, errPortClosed) && s.process == nil:
		return s.Absent()
	case errors.Is(err, errPortClosed):
		result, err := s.conclude(ctx, Result{}, err)
		return errors.Join(err, withOutput("the server does not live through the probe: "+result.Message, result.Stderr))
	case err == nil && !replied:
		return fmt.Errorf("the server does not reply to the probe within %v, on a connection of its own", s.Timeout)
	}
	return err
}

// tryValidMessages looks for a probe among the valid messages. One that kills a server that can be started again is passed over.
func (s *Server) tryValidMessages(ctx context.Context, firstWait time.Duration) error {
	for i := 0; i < len(s.Valid); i++ {
		s.probe.payload = s.Valid[i]
		s.probe.echoed = nil
		err := s.connect(ctx, s.Timeout)
		for _, limit := range []time.Duration{firstWait, gracePeriod} {
			if err == nil {
				s.probe.active, err = s.tryProbe(ctx, limit)
			}
			if !s.probe.active {
				break
			}
		}
		switch {
		case s.probe.active:
			return nil
		case err == nil:
		case !errors.Is(err, errPortClosed):
			return err
		case s.process == nil && i == 0 && !s.Peers.Stream:
			return s.Absent()
		case s.process == nil:
			return &Died{s.Valid[:i+1]}
		case len(s.Valid) == 1:
			result, err := s.conclude(ctx, Result{}, err)
			return errors.Join(err, withOutput("the server lives through no valid message: "+result.Message, result.Stderr))
		default:
			s.Restart()
			s.Valid = slices.Delete(slices.Clone(s.Valid), i, i+1)
			i--
		}
	}
	s.probe.payload = s.Valid[0]
	s.probe.echoed = nil
	return s.connect(ctx, s.Timeout)
}

// awaitProbeReply returns nil once the server has replied to the probe.
func (s *Server) awaitProbeReply(ctx context.Context, timeout time.Duration) error {
	replied, err := s.tryProbe(ctx, timeout)
	if err == nil && !replied && s.Probe == nil && !s.Lenient {
		s.hangUp(&s.probes) // a server may well stop answering a client that has said the same thing often
		replied, err = s.tryProbe(ctx, min(timeout, gracePeriod))
	}
	switch {
	case err != nil || replied:
		return err
	case s.Probe != nil:
		return stallError(fmt.Sprintf("no reply to the probe within %v", timeout))
	case s.Lenient:
		s.probe.active = false
		s.ProbeLapsed = true
		return nil
	}
	return stallError(fmt.Sprintf("no reply within %v to a valid message that the server replied to before", timeout))
}

// tryProbe sends the probe until there is a reply, since UDP may lose either, a dying server holds its port
// for a while, and a living one may end the probe's connection.
func (s *Server) tryProbe(ctx context.Context, timeout time.Duration) (replied bool, err error) {
	const tries = 4
	for range tries {
		replied, err = s.tryProbeOnce(ctx, timeout/tries)
		_, stalled := errors.AsType[stallError](err)
		switch {
		case errors.Is(err, errDropped), stalled:
			s.hangUp(&s.probes)
		case replied || err != nil:
			return replied, err
		}
	}
	return false, nil
}

func (s *Server) tryProbeOnce(ctx context.Context, limit time.Duration) (bool, error) {
	s.poll(s.probes)
	if s.probes == nil {
		if err := s.openProbes(ctx, limit); err != nil {
			return false, err
		}
	}
	l := s.probes
	if l.ended != nil {
		return false, l.ended
	}
	if s.probe.echoed == nil {
		s.probe.echoed = s.Client.Echo(s.probe.payload, s.probe.opening)
	}
	l.take()
	received := l.received
	if _, err := s.send(l, s.probe.echoed); err != nil {
		return false, err
	}
	return s.await(ctx, l, limit, func() bool { return l.received > received })
}

func (s *Server) openProbes(ctx context.Context, limit time.Duration) error {
	if err := s.open(ctx, &s.probes, limit); err != nil {
		return err
	}
	l := s.probes
	for i := 0; i < len(s.Prelude) && s.probe.prelude; i++ {
		received := l.received
		_, err := s.send(l, s.Client.Echo(s.Prelude[i], l.replies))
		if err == nil {
			_, err = s.await(ctx, l, min(limit, briefWait), func() bool { return l.received > received })
		}
		if err != nil {
			return err
		}
	}
	s.probe.opening = l.take()
	s.probe.echoed = nil
	return nil
}

// linger gives the server time to die, where nothing confirms a message, and then looks whether it has.
func (s *Server) linger(ctx context.Context, limit time.Duration) error {
	var err error
	if !s.Confirms() {
		_, err = s.await(ctx, s.cases, limit, never)
	}
	switch {
	case errors.Is(err, errDropped):
		return s.reconnect(ctx, s.Timeout)
	case err != nil:
		return err
	case s.acks:
		return s.awaitAcks(ctx, s.cases, s.Timeout)
	case s.process != nil:
		return nil // its exit would have shown
	}
	_, err = s.tryProbe(ctx, limit)
	s.hangUp(&s.probes)
	return err
}

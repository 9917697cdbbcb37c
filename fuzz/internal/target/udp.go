package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/internal/udpsocket"
)

// settle is how long a server that gives no replies is watched at the start and at the end.
const settle = 300 * time.Millisecond

// UDP sends messages to a live server. It notices the server's death by the port's being refused and, if
// there is a probe, waits after each message for the reply to that.
type UDP struct {
	cases, probes *net.UDPConn // replies to cases are not taken for the probe's
	probe         []byte
	trusted       bool // the user says that the probe always gets a reply
	interval      time.Duration
	next          time.Time
	reply         []byte
}

// DialUDP returns a target that sends at most rate messages a second while it has no probe.
func DialUDP(address relay.Address, rate int) (*UDP, error) {
	to := address.AddrPort()
	if to.Port() == 0 || to.Addr().IsUnspecified() {
		return nil, fmt.Errorf("cannot send to %v: name one host and its port", to)
	}
	cases, err := udpsocket.Dial(to)
	if err != nil {
		return nil, err
	}
	probes, err := udpsocket.Dial(to)
	if err != nil {
		cases.Close()
		return nil, err
	}
	return &UDP{cases: cases, probes: probes, interval: time.Second / time.Duration(rate), reply: make([]byte, 1<<16)}, nil
}

// Greet makes sure that the server is there, and sends the prelude.
// Its probe is the one given, which must get a reply, or else the first of some valid messages that gets two.
func (u *UDP) Greet(ctx context.Context, prelude [][]byte, probe []byte, valid [][]byte, timeout time.Duration) error {
	absent := fmt.Errorf("nothing listens on UDP %v: start the server first", u.cases.RemoteAddr())
	for _, message := range prelude {
		if result, err := u.Run(ctx, message, timeout); err != nil {
			return err
		} else if result.Failed() {
			return absent
		}
	}
	if probe != nil {
		switch u.probe, u.trusted = probe, true; u.ask(timeout) {
		case Crashed:
			return absent
		case Hung:
			return fmt.Errorf("the server does not reply to the probe within %v", timeout)
		}
		return nil
	}
	for i, message := range valid {
		u.probe = message
		switch outcome := u.ask(settle / 6); {
		case outcome == Crashed && i == 0:
			return absent
		case outcome == Crashed:
			return &Died{valid[:i]}
		case outcome == Survived && u.ask(settle) == Survived:
			return nil
		}
	}
	u.probe = nil
	return nil
}

// Died is the error of a server that did not live through the search for a probe.
type Died struct{ After [][]byte }

func (d *Died) Error() string { return "the server's port is closed" }

// Probing reports whether each message is followed by a probe.
func (u *UDP) Probing() bool { return u.probe != nil }

// ask sends the probe until there is a reply, since UDP may lose either, and since a dying server holds its port for a while.
func (u *UDP) ask(timeout time.Duration) Outcome {
	const tries = 4
	if u.drain(u.probes) {
		return Crashed
	}
	for range tries {
		_, err := u.probes.Write(u.probe)
		if err == nil {
			_ = u.probes.SetReadDeadline(time.Now().Add(timeout / tries)) // it fails only on a closed socket, as the read then does
			_, err = u.probes.Read(u.reply)
		}
		if err == nil {
			return Survived
		} else if !errors.Is(err, os.ErrDeadlineExceeded) {
			return Crashed
		}
	}
	return Hung
}

// drain drops the replies that have come, and reports whether the port was refused.
func (u *UDP) drain(socket *net.UDPConn) (refused bool) {
	for range 64 {
		_ = socket.SetReadDeadline(time.Now().Add(20 * time.Microsecond)) // as in ask
		if _, err := socket.Read(u.reply); err != nil {
			return !errors.Is(err, os.ErrDeadlineExceeded)
		}
	}
	return false
}

// awaitTurn waits until the next message is due, and reports whether the port was refused.
// It reads meanwhile, since Windows tells of a closed port only to a read.
func (u *UDP) awaitTurn() (refused bool) {
	if time.Since(u.next) > 10*u.interval {
		u.next = time.Now()
	}
	_ = u.cases.SetReadDeadline(u.next) // as in ask
	u.next = u.next.Add(u.interval)
	for {
		if _, err := u.cases.Read(u.reply); err != nil {
			return !errors.Is(err, os.ErrDeadlineExceeded)
		}
	}
}

var closed = Result{Outcome: Crashed, Message: "the server's port is closed"}

// Run implements [Target].
func (u *UDP) Run(ctx context.Context, payload []byte, timeout time.Duration) (Result, error) {
	if u.probe == nil && u.awaitTurn() {
		return closed, nil
	}
	if _, err := u.cases.Write(payload); isRefusal(err) {
		return closed, nil
	} else if err != nil {
		return Result{}, err
	}
	outcome := Survived
	if u.probe != nil {
		outcome = u.ask(timeout)
	}
	switch {
	case outcome == Crashed:
		return closed, nil
	case outcome == Hung && u.trusted:
		return Result{Outcome: Hung, Message: fmt.Sprintf("no reply to the probe within %v", timeout)}, ctx.Err()
	case outcome == Hung:
		u.probe = nil // a server may well stop answering a message that it has had often, so this proves no hang
	}
	return Result{Outcome: Survived}, ctx.Err()
}

// Linger looks once more whether the server has died of the last messages, by sending it one that is valid.
func (u *UDP) Linger(valid []byte) Result {
	if u.probe == nil {
		u.probe = valid
		defer func() { u.probe = nil }()
		time.Sleep(settle)
	}
	if u.ask(settle) == Crashed {
		return closed
	}
	return Result{Outcome: Survived}
}

// Reset implements [Target]. A server cannot be reset.
func (u *UDP) Reset() {}

// Close implements [Target].
func (u *UDP) Close() {
	u.cases.Close()
	u.probes.Close()
}

package relay

import (
	"context"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests only parse: they open no socket and look up no name.

func TestLoopbackAddressesPass(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.0.1:7777": "127.0.0.1:7777", " LocalHost:1 ": "127.0.0.1:1", "127.9.9.9:1": "127.9.9.9:1",
		"[::1]:7777": "[::1]:7777", "[::ffff:127.0.0.1]:1": "127.0.0.1:1",
	} {
		assert.Equal(t, want, loopback(t, text).String())
	}
}

func TestOtherAddressesNeedPermission(t *testing.T) {
	system := net.DefaultResolver
	defer func() { net.DefaultResolver = system }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		t.Error("a name was looked up")
		return nil, net.ErrClosed
	}}
	for _, text := range []string{"192.0.2.1:7777", "[2001:db8::1]:7777", "[::ffff:192.0.2.1]:1", "0.0.0.0:1", "[::]:1", ":7777",
		"game.invalid:7777", "127.0.0.1.invalid:1", "localhost.invalid:1"} {
		_, err := Resolve(t.Context(), text, false)
		assert.ErrorIs(t, err, ErrNotLoopback, text)
	}
	a, err := Resolve(t.Context(), "192.0.2.1:7777", true)
	require.NoError(t, err)
	assert.Equal(t, "192.0.2.1:7777", a.AddrPort().String())
}

func TestMalformedAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"7777":            "not HOST:PORT",
		"::1:7777":        "not HOST:PORT",
		"localhost:65536": "not a number up to 65535",
	} {
		_, err := Resolve(t.Context(), text, false)
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, Address{}.checkTarget(), "name one host and its port")
}

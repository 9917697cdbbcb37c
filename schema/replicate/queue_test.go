package replicate_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/replicate"
)

func TestHooksResolveLocalFieldsAndAddNoBits(t *testing.T) {
	c := equipCodec(func(context.Context, uint32) (string, error) { return "bow", nil })
	c.BeforePack = func(e *Equip, _ context.Context) error {
		e.AssetID = uint32(len(e.Asset))
		return nil
	}
	p := must(c.Pack(t.Context(), &Equip{Asset: "bow"}))
	require.Equal(t, packet("03"), p)
	require.Equal(t, Equip{3, "bow"}, must(c.Unpack(t.Context(), p)))
}

func TestHooksMayFail(t *testing.T) {
	missing := errors.New("no such asset")
	c := equipCodec(func(context.Context, uint32) (string, error) { return "", missing })
	c.BeforePack = c.AfterUnpack
	_, err := c.Pack(t.Context(), &Equip{})
	require.ErrorIs(t, err, missing)
	_, err = c.Unpack(t.Context(), packet("03"))
	require.ErrorIs(t, err, missing)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = c.Unpack(ctx, packet("03"))
	require.ErrorIs(t, err, context.Canceled)
}

// taking is work that returns its duration in seconds, on synctest's clock. Zero fails.
func taking(seconds int) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		if seconds == 0 {
			return 0, errors.New("failed")
		}
		select {
		case <-time.After(time.Duration(seconds) * time.Second):
			return seconds, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func deliveries(t *testing.T, ordered bool) (values []int) {
	synctest.Test(t, func(t *testing.T) {
		q := replicate.NewQueue[string, int](replicate.QueueOptions{Ordered: ordered})
		defer q.Close()
		start := time.Now()
		for _, seconds := range []int{9, 0, 1} {
			require.NoError(t, q.Submit(t.Context(), "slow", taking(seconds)))
		}
		require.NoError(t, q.Submit(t.Context(), "other", taking(2)))
		for range 4 {
			result := must(q.Next(t.Context()))
			require.Equal(t, result.Value == 0, result.Err != nil)
			values = append(values, result.Value)
		}
		require.Equal(t, 9*time.Second, time.Since(start), "the work runs side by side")
	})
	return values
}

func TestSlowHookNeitherStallsOtherSendersNorReordersCalls(t *testing.T) {
	require.Equal(t, []int{2, 9, 0, 1}, deliveries(t, true))
}

func TestUnorderedQueueDeliversAsWorkEnds(t *testing.T) {
	require.Equal(t, []int{0, 1, 2, 9}, deliveries(t, false))
}

func TestWorkInFlightIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := replicate.NewQueue[string, int](replicate.QueueOptions{PerSender: 2, Total: 3})
		defer q.Close()
		var errs []error
		for _, sender := range []string{"a", "a", "a", "b", "c"} {
			errs = append(errs, q.Submit(t.Context(), sender, taking(1)))
		}
		require.Equal(t, []error{nil, nil, replicate.ErrQueueFull, nil, replicate.ErrQueueFull}, errs)
		_, ok := q.Poll()
		require.False(t, ok)

		time.Sleep(time.Minute)
		require.ErrorIs(t, q.Submit(t.Context(), "c", taking(1)), replicate.ErrQueueFull, "results that wait count too")
		_, ok = q.Poll()
		require.True(t, ok)
		require.NoError(t, q.Submit(t.Context(), "c", taking(1)))
	})
}

func TestCloseCancelsWork(t *testing.T) {
	q := replicate.NewQueue[string, int](replicate.QueueOptions{})
	require.NoError(t, q.Submit(t.Context(), "a", taking(3600)))
	q.Close()
	q.Close()
	require.ErrorIs(t, must(q.Next(t.Context())).Err, context.Canceled)
	_, err := q.Next(t.Context())
	require.ErrorIs(t, err, replicate.ErrQueueClosed)
	require.ErrorIs(t, q.Submit(t.Context(), "a", taking(1)), replicate.ErrQueueClosed)
}

func TestConcurrentSendersKeepTheirOrder(t *testing.T) {
	const senders, calls = 8, 200
	q := replicate.NewQueue[int, int](replicate.QueueOptions{Ordered: true, PerSender: calls})
	defer q.Close()
	var submitting sync.WaitGroup
	for sender := range senders {
		submitting.Go(func() {
			for call := range calls {
				must(call, q.Submit(t.Context(), sender, func(context.Context) (int, error) { return call, nil }))
			}
		})
	}
	var next [senders]int
	for range senders * calls {
		result := must(q.Next(t.Context()))
		require.Equal(t, next[result.Sender], result.Value)
		next[result.Sender]++
	}
	submitting.Wait()
}

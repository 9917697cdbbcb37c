package fuzz

import (
	"context"
	"errors"
)

// fuzzLive fuzzes the server at r.To.
func (r *runner) fuzzLive(context.Context) error {
	return errors.New("a live server cannot be reached over its transport")
}

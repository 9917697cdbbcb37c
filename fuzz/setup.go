package fuzz

import (
	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/schema/types"
)

// caseConfig says which messages to make.
func (o *Options) caseConfig(root *types.Type) cases.Config {
	config := cases.Config{
		Schema: o.Schema, Root: root, From: o.From, Channel: -1, MaxSize: o.MaxSize, Limits: o.Limits, Seeds: o.Seeds, Prelude: o.Prelude,
	}
	if o.Channel != nil {
		config.Channel = *o.Channel
	}
	return config
}

// openCommand makes r.Exec the target.
func (r *runner) openCommand() (err error) {
	if r.Persistent {
		r.target, r.reader = target.NewPersistent(r.Exec, r.Prelude), persistentReaderName
		return nil
	}
	r.reader = execReaderName
	r.target, err = target.NewExec(r.Exec, r.RejectCode)
	return err
}

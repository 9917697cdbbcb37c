package godot

import (
	"bytes"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The parts of a NodePath.
const (
	pathNames = iota
	pathSplit
	pathSubnames
	pathAbsolute
	pathSpare
	pathName
)

var nodePathNative = codec.Native{
	Name: "godot.NodePath", MinBits: 3 * 32,
	Parts: []codec.Part{
		pathNames: {Name: "names"}, pathSplit: {Name: "split"}, pathSubnames: {Name: "subnames"},
		pathAbsolute: {Name: "absolute"}, pathSpare: {Name: "spare"}, pathName: {Name: "name", Type: "String"},
	},
	Decode: readNodePath,
	Encode: writeNodePath,
}

func readNodePath(r *codec.NativeReader) {
	names := r.Bits(pathNames, 31)
	if r.Bits(pathSplit, 1) == 0 && !r.Failed() {
		r.Reject(bitio.Constant, "the top bit of a NodePath's name count must be set")
	}
	subnames := r.Bits(pathSubnames, 32)
	text := []byte{}
	if r.Bits(pathAbsolute, 1) == 1 {
		text = append(text, '/')
	}
	r.Bits(pathSpare, 31)
	for i := uint64(0); i < names+subnames && !r.Failed(); i++ {
		if i >= names {
			text = append(text, ':')
		} else if i > 0 {
			text = append(text, '/')
		}
		text = append(text, r.Part(pathName).Bytes()...)
	}
	r.SetText(r.Type(), text)
}

func writeNodePath(w *codec.NativeWriter, value codec.Node) {
	text, absolute := bytes.CutPrefix(value.Bytes(), []byte("/"))
	pieces := bytes.Split(text, []byte(":"))
	var names [][]byte
	if len(pieces[0]) > 0 {
		names = bytes.Split(pieces[0], []byte("/"))
	}
	w.Bits(pathNames, uint64(len(names)), 31)
	w.Bits(pathSplit, 1, 1)
	w.Bits(pathSubnames, uint64(len(pieces)-1), 32)
	w.Bits(pathAbsolute, types.Truth(absolute).Uint64(), 1)
	w.Bits(pathSpare, 0, 31)
	for _, name := range append(names, pieces[1:]...) {
		w.Part(pathName, w.Text(name))
	}
}

package engine

import (
	"bytes"
	"math"
	"strconv"

	"github.com/pktool/pktool/schema/codec"
)

// unityTransform keeps the components that one NetworkTransform of an object gives.
type unityTransform struct {
	w      World
	id     string
	prefix string
}

// unityRebase is the distance from its base at which a half-precision position becomes the new base.
const unityRebase = 64

// setWhole takes the whole transform of a spawn or of a change of parent.
func (t unityTransform) setWhole(n codec.Node) {
	if !n.Child("position").Exists() {
		return
	}
	t.set("position", axesOf(n.Child("position")))
	t.rotate(n.Child("rotation"))
	t.set("scale", axesOf(n.Child("scale")))
}

// update takes a unity.Transform, which has only the axes that changed.
func (t unityTransform) update(state codec.Node) {
	const useHalf = 1 << 14
	position := axesOf(state.Child("position"))
	halfDelta := state.Child("halfDelta")
	switch {
	case state.Child("position").Exists() && state.Child("flags").Int().Uint64()&useHalf != 0:
		t.set("base", position)
		offset := state.Child("syncDelta")
		if offset.Exists() {
			position = position.plus(axesOf(offset))
		}
		t.set("position", position)
	case state.Child("position").Exists():
		t.set("position", position.over(t.get("position")))
	case state.Child("base").Exists():
		base := axesOf(state.Child("base"))
		t.set("base", base)
		t.set("position", base.plus(axesOf(state.Child("delta"))))
	case halfDelta.Exists():
		t.offset(axesOf(halfDelta))
	}
	rotation, euler := state.Child("rotation"), state.Child("euler")
	if rotation.Exists() {
		t.rotate(rotation)
	} else if euler.Exists() {
		t.w.Remove(t.id, t.prefix+".rotation")
		t.set("euler", axesOf(euler).over(t.get("euler")))
	}
	scale := state.Child("scale")
	if scale.Exists() {
		t.set("scale", axesOf(scale).over(t.get("scale")))
	}
}

func (t unityTransform) rotate(quaternion codec.Node) {
	t.w.Remove(t.id, t.prefix+".euler")
	t.w.Set(t.id, t.prefix+".rotation", quaternion.AppendJSON(nil))
}

// offset moves the axes of delta to that far from the base. One whose base the capture missed becomes unknown.
func (t unityTransform) offset(delta axes) {
	base, position := t.get("base"), t.get("position")
	for i, moved := range base.plus(delta) {
		if !delta[i].known {
			continue
		}
		position[i] = moved
		if math.Abs(float64(delta[i].value)) >= unityRebase {
			base[i] = moved
		}
	}
	t.set("base", base)
	t.set("position", position)
}

// axes are x, y and z, as far as they are known.
type axes [3]struct {
	value float32
	known bool
}

var axisNames = [...]string{"x", "y", "z"}

func axesOf(n codec.Node) (a axes) {
	for i, name := range axisNames {
		axis := n.Child(name)
		a[i].value = float32(axis.Float())
		a[i].known = axis.Exists()
	}
	return a
}

// over fills in the axes that a lacks from older.
func (a axes) over(older axes) axes {
	for i := range a {
		if !a[i].known {
			a[i] = older[i]
		}
	}
	return a
}

func (a axes) plus(b axes) axes {
	for i := range a {
		a[i].value += b[i].value
		a[i].known = a[i].known && b[i].known
	}
	return a
}

// set writes the known axes. One that is not finite counts as unknown.
func (t unityTransform) set(name string, a axes) {
	var text []byte
	for i, axis := range a {
		v := float64(axis.value)
		if axis.known && !math.IsNaN(v) && !math.IsInf(v, 0) {
			text = strconv.AppendFloat(append(text, `,"`+axisNames[i]+`":`...), v, 'g', -1, 32)
		}
	}
	if text == nil {
		t.w.SetUnknown(t.id, t.prefix+"."+name)
		return
	}
	text[0] = '{'
	t.w.Set(t.id, t.prefix+"."+name, append(text, '}'))
}

// get reads back what set wrote.
func (t unityTransform) get(name string) (a axes) {
	members := bytes.Trim(t.w.Component(t.id, t.prefix+"."+name), "{}")
	for member := range bytes.SplitSeq(members, []byte(",")) {
		if key, number, found := bytes.Cut(member, []byte(":")); found {
			v, err := strconv.ParseFloat(string(number), 32)
			axis := &a[key[1]-'x'] // the key is "x", "y" or "z", with its quotes
			axis.value, axis.known = float32(v), err == nil
		}
	}
	return a
}

package engine

import (
	"bytes"
	"encoding/binary"
	"strconv"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// looksLikeUnity looks for the magic of a batch, and its own size.
func looksLikeUnity(s *sample) bool {
	return s.mostly(func(m transport.Message) bool {
		return len(m.Payload) >= 8 && bytes.HasPrefix(m.Payload, []byte{0x60, 0x11}) &&
			int(binary.LittleEndian.Uint32(m.Payload[4:])) == len(m.Payload)+m.Missing
	})
}

// What every object has. The dot keeps these apart from a game's NetworkVariables, which go by their own names.
const (
	unityPrefab    = "object.prefabHash"
	unityOwner     = "object.ownerId"
	unityPlayer    = "object.player"
	unityVariables = "object.variables" // unknown, when the schema does not name them
	unityParent    = "parent"
)

func unityRules(*types.Schema) map[string]Rule {
	return map[string]Rule{
		"unity.ObjectOf":      spawnUnityObject,
		"unity.DestroyObject": func(w World, n codec.Node) { w.Despawn(n.Child("objectId").String()) },
		"unity.ChangeOwnership": onUnityObject(func(w World, id string, n codec.Node) {
			w.Set(id, unityOwner, n.Child("ownerId").AppendJSON(nil))
		}),
		"unity.ParentSync": onUnityObject(func(w World, id string, n codec.Node) {
			setUnityParent(w, id, n.Child("parentId"))
			unityTransform{w, id, unityRootTransform}.setWhole(n)
		}),
		"unity.NetworkVariableDelta": onUnityObject(func(w World, id string, n codec.Node) {
			setUnityVariables(w, id, "", n.Child("variables"))
		}),
		"unity.NetworkTransform": onUnityObject(func(w World, id string, n codec.Node) {
			unityTransformOf(w, id, n.Child("behaviour")).update(n.Child("transform"))
		}),
	}
}

// onUnityObject makes the rule of a message about an object, whose spawn may have come before the capture.
func onUnityObject(apply func(w World, id string, message codec.Node)) Rule {
	return func(w World, n codec.Node) {
		if n.Child("_destroyed").Bool() {
			return
		}
		id := n.Child("objectId").String()
		if !w.Exists(id) {
			for _, name := range []string{unityPrefab, unityOwner, unityVariables} {
				w.SetUnknown(id, name)
			}
		}
		apply(w, id, n)
	}
}

func spawnUnityObject(w World, n codec.Node) {
	id, contents := n.Child("objectId").String(), n.Child("contents")
	if w.Exists(id) {
		w.Despawn(id) // ids are reused, and the capture missed the end of the last one's
	}
	w.Set(id, unityPrefab, n.Child("prefabHash").AppendJSON(nil))
	w.Set(id, unityOwner, n.Child("ownerId").AppendJSON(nil))
	if n.Child("flags").Int().Uint64()&1 != 0 {
		w.AddTag(id, unityPlayer)
	}
	setUnityParent(w, id, n.Child("parentId"))
	unityTransform{w, id, unityRootTransform}.setWhole(n)
	setUnityVariables(w, id, "", contents.Child("variables"))
	for sync := range contents.Child("sync").Items() {
		state := sync.Child("transform")
		if state.Exists() {
			unityTransformOf(w, id, sync.Child("behaviour")).update(state)
		}
	}
}

func setUnityParent(w World, id string, parent codec.Node) {
	for _, target := range w.Targets(id, unityParent) {
		if !parent.Exists() || target != parent.String() {
			w.RemovePair(id, unityParent, target)
		}
	}
	if parent.Exists() {
		w.SetPair(id, unityParent, parent.String(), nil)
	}
}

// setUnityVariables sets each unity.Var in a value. A game may group them in structs, whose names then come first.
func setUnityVariables(w World, id, name string, n codec.Node) {
	switch {
	case n.Field().Let:
	case n.Field().Omitted != nil:
		w.Set(id, name, n.AppendJSON(nil))
	case n.Type().Kind == types.Struct:
		if name != "" {
			name += "."
		}
		for field := range n.Items() {
			setUnityVariables(w, id, name+field.Field().Name, field)
		}
	case n.Width() > 0:
		w.SetUnknown(id, unityVariables)
	}
}

const unityRootTransform = "transform"

// unityTransformOf takes the first NetworkTransform that an object shows for its own, and any other for a child's.
func unityTransformOf(w World, id string, behaviour codec.Node) unityTransform {
	const rootBehaviour = unityRootTransform + ".behaviour"
	index := strconv.AppendInt(nil, behaviour.Int().Int64(), 10)
	root := w.Component(id, rootBehaviour)
	if root == nil {
		w.Set(id, rootBehaviour, index)
	} else if !bytes.Equal(root, index) {
		return unityTransform{w, id, unityRootTransform + string(index)}
	}
	return unityTransform{w, id, unityRootTransform}
}

package engine

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

const (
	childOf      = "jecs.ChildOf"
	sharedPrefix = "shared:"
)

func replecsRules(schema *types.Schema) map[string]Rule {
	tags := map[string]bool{}
	for _, c := range schema.Components {
		tags[c.Name] = c.Type.Kind == types.Struct && len(c.Type.Body) == 0
	}
	packet := func(w World, n codec.Node) { replecsClient{w, tags}.packet(n.First()) }
	return map[string]Rule{"replecs.Kinds": packet}
}

// replecsClient does to a world what Replecs's client does.
type replecsClient struct {
	World
	tags map[string]bool // the components that hold no value
}

func (c replecsClient) packet(groups codec.Node) {
	for group := range groups.Items() {
		switch groups.Field().Name {
		case "entity":
			c.applyRecord(group)
		case "full":
			each(group, c.applyRecord)
		case "unreliable":
			each(group, c.overwrite)
		default:
			for section := range group.Items() {
				if section.Field().Name == "deleted" {
					each(section, c.delete)
				} else {
					each(section, c.applyRecord)
				}
			}
		}
	}
}

func each(list codec.Node, do func(codec.Node)) {
	for item := range list.Items() {
		do(item)
	}
}

// applyRecord applies a Record, a Change or a Stop, whose lists of one name mean the same.
func (c replecsClient) applyRecord(n codec.Node) {
	id := c.resolve(n.Child("entity"))
	for list := range n.Items() {
		if list.Type().Kind == types.List {
			each(list, func(item codec.Node) { c.apply(id, list.Field().Name, item) })
		}
	}
	if strings.HasPrefix(id, sharedPrefix) {
		c.Prune(id)
	}
}

func (c replecsClient) apply(id, list string, item codec.Node) {
	relation, target := enumName(item.Child("relation")), item.Child("target")
	switch list {
	case "tags":
		name := enumName(item)
		if !c.Has(id, name) {
			c.set(id, name, codec.Node{})
		}
	case "components":
		c.set(id, item.First().Field().Name, item.First())
	case "removed":
		c.Remove(id, enumName(item))
	case "pairs", "pair_values":
		c.relate(id, relation, target, item.Child("value"))
	case "removed_pairs":
		c.RemovePair(id, relation, c.resolve(target))
	case "relations":
		each(item.Child("targets"), func(ref codec.Node) { c.relate(id, relation, ref, codec.Node{}) })
	case "relation_values":
		each(item.Child("targets"), func(n codec.Node) { c.relate(id, relation, n.Child("target"), n.Child("value").First()) })
	case "removed_targets":
		each(item.Child("targets"), func(ref codec.Node) { c.RemovePair(id, relation, c.resolve(ref)) })
	case "removed_relations":
		c.unrelate(id, enumName(item), "")
	}
}

// overwrite applies unreliable values, which are dropped unless the entity has their component.
func (c replecsClient) overwrite(n codec.Node) {
	id := entityID(n.Child("entity"))
	for component := range n.Child("components").Items() {
		value := component.First()
		if c.Has(id, value.Field().Name) {
			c.set(id, value.Field().Name, value)
		}
	}
}

// delete removes an entity and its descendants.
func (c replecsClient) delete(ref codec.Node) {
	queue := []string{entityID(ref)}
	for len(queue) > 0 {
		id := queue[0]
		queue = queue[1:]
		if c.Exists(id) {
			queue = append(queue, c.Sources(childOf, id)...)
			c.Despawn(id)
		}
	}
}

func (c replecsClient) set(id, name string, value codec.Node) {
	text, known := luauValue(value)
	switch {
	case c.tags[name]:
		c.AddTag(id, name)
	case known:
		c.Set(id, name, text)
	default:
		c.SetUnknown(id, name)
	}
}

func (c replecsClient) relate(id, relation string, ref, value codec.Node) {
	target := c.resolve(ref)
	if relation == childOf {
		c.unrelate(id, childOf, target)
	}
	var text []byte
	if !c.tags[relation] {
		text, _ = luauValue(value)
	}
	c.SetPair(id, relation, target, text)
}

// unrelate removes an entity's pairs of one relation, but for one target.
func (c replecsClient) unrelate(id, relation, kept string) {
	for _, target := range c.Targets(id, relation) {
		if target != kept {
			c.RemovePair(id, relation, target)
		}
	}
}

// resolve returns the entity that a reference names, and makes it if it is new.
// A shared component is listed only while it holds something.
func (c replecsClient) resolve(ref codec.Node) string {
	id := entityID(ref)
	if !strings.HasPrefix(id, sharedPrefix) {
		c.Spawn(id)
	}
	return id
}

func entityID(ref codec.Node) string {
	form := ref.First()
	switch form.Field().Name {
	case "id":
		return form.Int().String()
	case "shared":
		return sharedPrefix + enumName(form)
	case "global":
		return "global:" + form.Int().String()
	default:
		return form.Child("id").Int().String()
	}
}

func enumName(n codec.Node) string {
	member := n.Type().Member(n.Int())
	if member >= 0 {
		return n.Type().Members[member].Name
	}
	return ""
}

// luauValue returns a value as the client holds it, and whether the capture shows all of it.
// Every Luau number is a double, and a wrongly numbered variant is what the client read in its place.
func luauValue(n codec.Node) (text []byte, known bool) {
	known = true
	printer := codec.Printer{Replace: func(n codec.Node) []byte {
		kind := n.Type().Kind
		switch {
		case kind == types.Float && !math.IsNaN(n.Float()) && !math.IsInf(n.Float(), 0):
			if math.Abs(n.Float()) >= 1<<53 { // written out, it would be taken for another, exact integer
				return strconv.AppendFloat(nil, n.Float(), 'e', -1, 64)
			}
			return strconv.AppendFloat(nil, n.Float(), 'f', -1, 64)
		case (kind == types.Variant || kind == types.Variants) && bytes.HasPrefix(n.Bytes(), []byte(`{"$variant":`)):
			var raw struct{ Read json.RawMessage }
			err := json.Unmarshal(n.Bytes(), &raw)
			if err != nil || raw.Read == nil {
				known = false
			}
			return raw.Read
		}
		return nil
	}}
	text = printer.Append(nil, n)
	return text, known
}

// looksLikeReplecs reads a packet as far as is possible without the game's components: to its first entity.
func looksLikeReplecs(packet []byte) bool {
	const full, entity, updates, unreliable = 1, 2, 3, 4
	// A packet is read from its end. Past its start, every byte is 0.
	next := func() (b byte) {
		last := len(packet) - 1
		if last >= 0 {
			b, packet = packet[last], packet[:last]
		}
		return b
	}
	readCount := func() (valid bool) { // from 1, in one or two bytes
		b := next()
		if b < 0x80 {
			b = next()
		}
		return b > 0x80
	}
	if string(packet) == "\x80\x01" {
		return true
	}
	kind := next()
	groups := next()
	if kind < full || kind > unreliable || groups <= 0x80 {
		return false
	}
	if kind == updates {
		sections := next() // a bit for each of five
		if sections == 0 || sections > 31 {
			return false
		}
	}
	if kind != entity {
		valid := readCount()
		if !valid {
			return false
		}
	}
	form := next()
	return form > 10 || form >= 1 && form <= 4 && len(packet) > 1
}

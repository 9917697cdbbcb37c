package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// What a story shows of one message.
const (
	mostShown    = 8  // values
	longestShown = 24 // characters of a value
)

// Story names each message by its kind and its values that are not plain, as in spawn{id=1}. It is not escaped.
func (s *Space) Story(messages []Message) []string { return s.NewConversation().story(messages, nil) }

// story is [Space.Story], and also shows the needed values although they are plain.
func (c *Conversation) story(messages []Message, needed []valueUse) (steps []string) {
	for i := range messages {
		c.seekNext(messages, i)
		if messages[i].Fresh {
			steps = append(steps, "(reset)")
		}
		isNeeded := func(path string) bool {
			return slices.ContainsFunc(needed, func(u valueUse) bool { return u.message == i && u.path == path })
		}
		steps = append(steps, c.describe(&messages[i], isNeeded))
	}
	return steps
}

// describe returns the step of a story for one message.
func (c *Conversation) describe(m *Message, needed func(path string) bool) string {
	v := &c.value
	err := c.read(m.Payload)
	name, named := c.selectors.kindOf(v)
	var shown []string
	for i := 0; i < v.Len() && len(shown) <= mostShown; i++ {
		n := v.At(i)
		f := n.Field()
		if f.Role != types.Visible || f.Computed() {
			i += n.Descendants()
			continue
		}
		if slices.Contains(named, n) || err != nil && n.Path() == err.Path {
			continue
		}
		text := m.show(n, needed)
		if text != "" {
			shown = append(shown, strings.TrimPrefix(shortPath(n, named)+"="+text, "="))
		}
	}
	if len(shown) > mostShown {
		shown[mostShown] = "…"
	}
	if err != nil {
		shown = append(shown, strings.TrimSuffix(fmt.Sprintf("%s error at %s", err.Kind, err.Path), " at "))
	}
	name = cmp.Or(name, c.space.Schema.NameOf(c.space.Root))
	if shown == nil {
		return name
	}
	return name + "{" + strings.Join(shown, ", ") + "}"
}

// show returns a node's value for a story, or "" if it is plain or has none of its own.
func (m *Message) show(n codec.Node, needed func(path string) bool) string {
	t := n.Type()
	path := n.Path()
	plain := false
	at := slices.IndexFunc(m.Links, func(l Link) bool { return l.Path == path })
	if at >= 0 {
		return m.Links[at].String()
	}
	switch {
	case n.Field().Echo != nil && m.Echo:
		return "@echo"
	case t.Kind == types.Union:
		return n.First().Field().Name
	case t.Kind == types.List && n.Len() > 1:
		return fmt.Sprintf("[%d items]", n.Len())
	case t.Kind == types.Enum:
		plain = t.Member(n.Int()) == 0
	case t.Class() == types.IntClass || t.Class() == types.BoolClass:
		plain = n.Int() == types.Int{}.Clamp(t.Min, t.Max) && n.Field().Echo == nil
	case t.Class() == types.FloatClass:
		plain = n.Float() == 0
	case t.Class() == types.TextClass:
		plain = n.Len() == 0 || string(n.Bytes()) == string(plainText)
	default:
		return ""
	}
	text := []rune(n.String())
	switch {
	case plain && !needed(path):
		return ""
	case t.Kind == types.Enum:
		return strings.Trim(string(text), `"`)
	case len(text) > longestShown && t.Class() == types.TextClass:
		return fmt.Sprintf("%s… (%d bytes)", string(text[:longestShown/2]), n.Len())
	}
	return string(text)
}

// shortPath returns a node's path from the member that names the message.
func shortPath(n codec.Node, named []codec.Node) string {
	path := n.Path()
	for _, outer := range slices.Backward(named) {
		inside := outer.Index() < n.Index() && n.Index() <= outer.Index()+outer.Descendants()
		if inside && outer.Type().Kind == types.Union && !strings.Contains(outer.Path(), "[") {
			return strings.TrimPrefix(strings.TrimPrefix(path, outer.First().Path()), ".")
		}
	}
	return path
}

// String gives a link as a story shows it, such as <spawned.id #2>+1.
func (l Link) String() string {
	steps := strings.Split(l.Reply, ".")
	text := cmp.Or(strings.Join(steps[max(len(steps)-2, 0):], "."), "reply")
	if l.Nth > 0 {
		text += fmt.Sprintf(" #%d", l.Nth+1)
	}
	if l.Offset != 0 {
		return fmt.Sprintf("<%s>%+d", text, l.Offset)
	}
	return "<" + text + ">"
}

// Kinds returns the name of each message, and the place of its error if it has one.
func (c *Conversation) Kinds(messages []Message) (names []string) {
	for i := range messages {
		c.seekNext(messages, i)
		err := c.read(messages[i].Payload)
		name, _ := c.selectors.kindOf(&c.value)
		if err != nil {
			name += " at " + withoutIndexes(err.Path)
		}
		names = append(names, name)
	}
	return names
}

// LastPath returns the path of the last message's error, or else that of the member that names it.
func (c *Conversation) LastPath(messages []Message) string {
	c.seek(messages, len(messages)-1)
	if err := c.read(messages[len(messages)-1].Payload); err != nil {
		return err.Path
	}
	_, named := c.selectors.kindOf(&c.value)
	switch {
	case named == nil:
		return ""
	case named[0].Type().Kind == types.Union:
		return named[0].First().Path()
	}
	return named[0].Path()
}

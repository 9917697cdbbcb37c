package check

import (
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// attributes returns the attributes by name, and refuses those that are not allowed.
func (c *Checker) attributes(s *scope, list []syntax.Attribute, allowed ...string) map[string]*syntax.Attribute {
	found := map[string]*syntax.Attribute{}
	for i, attribute := range list {
		takesArg := attribute.Text == "bytespan" || attribute.Text == "write" || attribute.Text == "echo"
		switch {
		case !slices.Contains(allowed, attribute.Text):
			c.fail(s, attribute.Span, "@"+attribute.Text+" has no meaning here"+spelling.Suggest(attribute.Text, allowed))
		case takesArg && attribute.Arg == nil:
			c.fail(s, attribute.Span, "@"+attribute.Text+" needs an argument")
		case !takesArg && attribute.Arg != nil:
			c.fail(s, attribute.Span, "@"+attribute.Text+" takes no argument")
		default:
			found[attribute.Text] = &list[i]
		}
	}
	return found
}

// declarations checks everything that takes no parameters.
func (c *Checker) declarations() {
	for _, f := range c.files {
		for _, d := range f.ordered {
			if f.private {
				continue
			}
			if !c.spendOnItem(f.scope(), d.Span) {
				return
			}
			c.declaration(d)
		}
	}
	for next := 0; next < len(c.queue) && !c.errors.Full(); next++ {
		c.checkBodyNow(c.queue[next])
	}
}

func (c *Checker) declaration(d *decl) {
	switch {
	case d.Keyword == "const":
		c.constant(d)
	case d.Keyword == "func":
		c.terminates(d)
	case len(d.TypeParams)+len(d.Params) > 0: // a generic is checked where it is used
	case d.Keyword == "table":
		c.table(d.file.scope(), d, nil, d.Span)
	default:
		t := c.instantiate(d.file.scope(), d, nil, nil, d.Span)
		c.Schema.Named[d.name] = t
		if d.file == c.main {
			c.Schema.Named[d.Text] = t
			c.Schema.Declared = append(c.Schema.Declared, types.Declared{Name: d.Text, Type: t})
		}
	}
}

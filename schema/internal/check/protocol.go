package check

import (
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// protocol checks the protocol block, and then the flags that replace its settings.
func (c *Checker) protocol() {
	protocol := &c.Schema.Protocol
	s := c.main.scope()
	seen := map[string]bool{}
	for _, setting := range c.main.Settings {
		sideAfterRoot := seen["root"] && (setting.Text == "client" || setting.Text == "server")
		rootAfterSide := setting.Text == "root" && (seen["client"] || seen["server"])
		if seen[setting.Text] || sideAfterRoot || rootAfterSide {
			c.fail(s, setting.Span, setting.Text+" repeats or contradicts an earlier setting")
		}
		seen[setting.Text] = true
		switch setting.Text {
		case "port":
			protocol.Port = uint16(c.smallConstant(s, setting.Value, "a port", 1, 65535))
		case "mtu":
			protocol.MTU = c.smallConstant(s, setting.Value, "an MTU", 1, 1<<30)
		case "transport":
			c.transport(s, setting.Type)
		case "client":
			protocol.Client = c.root(s, setting.Type)
		case "server":
			protocol.Server = c.root(s, setting.Type)
		default:
			protocol.Client = c.root(s, setting.Type)
			protocol.Server = protocol.Client
		}
	}
	if c.config.Root != "" {
		flag := c.flagScope("--type", c.config.Root)
		parsed := syntax.ParseType(flag.source, c.errors)
		if parsed != nil {
			protocol.Client = c.root(flag, parsed)
			protocol.Server = protocol.Client
		}
	}
	if c.config.Transport != "" {
		flag := c.flagScope("--transport", c.config.Transport)
		parsed := syntax.ParseType(flag.source, c.errors)
		if parsed != nil {
			c.transport(flag, parsed)
		}
	}
}

func (c *Checker) root(s *scope, written *syntax.Type) *types.Type {
	t := c.typ(s, written)
	c.Schema.Named[t.Name] = t
	return t
}

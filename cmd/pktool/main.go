// Command pktool decodes, encodes and tests bit-packed game protocols from a schema.
package main

import (
	"os"

	"github.com/pktool/pktool/cmd/pktool/cli"
)

func main() {
	os.Exit(cli.Main())
}

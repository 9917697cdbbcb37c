package terminal

import (
	"math"
	"strings"
)

// partBlocks are the ends of a bar, by the eighths of a cell that they fill.
var partBlocks = [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}

// Bar draws a share, from 0 to 1, of some cells, to an eighth of one.
func Bar(share float64, cells int) string {
	eighths := int(math.Round(min(max(share, 0), 1) * float64(8*cells)))
	return strings.Repeat("█", eighths/8) + partBlocks[eighths%8]
}

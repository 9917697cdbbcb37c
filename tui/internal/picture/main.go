// Command picture turns a screen, as `tmux capture-pane -e -N -p` prints it, into drawing commands for ImageMagick.
// docs/tui.sh uses it. Every character is taken to be one cell wide.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/muesli/termenv"
)

const cellWidth, cellHeight, baseline, margin = 12, 24, 19, 16

// pen is the state that SGR sequences change. An empty colour is the terminal's own.
type pen struct {
	ink, paper                      string
	bold, faint, underline, reverse bool
}

func (p *pen) apply(parameters string) {
	codes := strings.Split(parameters, ";")
	for i := 0; i < len(codes); i++ {
		code, _ := strconv.Atoi(codes[i])
		switch {
		case code == 0:
			*p = pen{}
		case code == 1, code == 2, code == 22:
			p.bold, p.faint = code == 1, code == 2
		case code == 4, code == 24:
			p.underline = code == 4
		case code == 7, code == 27:
			p.reverse = code == 7
		case code == 39:
			p.ink = ""
		case code == 49:
			p.paper = ""
		case code >= 30 && code <= 37:
			p.ink = termenv.ANSIColor(code - 30).String()
		case code >= 90 && code <= 97: // the bright colours
			p.ink = termenv.ANSIColor(code - 90 + 8).String()
		case (code == 38 || code == 48) && i+2 < len(codes):
			index, _ := strconv.Atoi(codes[i+2])
			i += 2
			if code == 38 {
				p.ink = termenv.ANSI256Color(index).String()
			} else {
				p.paper = termenv.ANSI256Color(index).String()
			}
		}
	}
}

func (p pen) draw(char rune, x, y int, ink, paper string) {
	if p.faint {
		ink = "#808080"
	}
	if p.ink != "" {
		ink = p.ink
	}
	if p.paper != "" {
		paper = p.paper
	}
	if p.reverse {
		ink, paper = paper, ink
	}
	if p.paper != "" || p.reverse {
		fmt.Printf("fill '%s' rectangle %d,%d %d,%d\n", paper, x, y, x+cellWidth-1, y+cellHeight-1)
	}
	if p.underline {
		fmt.Printf("fill '%s' rectangle %d,%d %d,%[3]d\n", ink, x, y+baseline+2, x+cellWidth-1)
	}
	font := "DejaVu-Sans-Mono"
	if char >= 0x2800 && char <= 0x28ff {
		font = "DejaVu-Sans" // the other has no Braille
		x--
	} else if p.bold && (char < 0x2500 || char > 0x257f) {
		font += "-Bold"
	}
	if char != ' ' {
		text := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(string(char))
		fmt.Printf("fill '%s' font '%s' text %d,%d \"%s\"\n", ink, font, x, y+baseline, text)
	}
}

func main() {
	ink := flag.String("ink", "#dadde3", "the colour of text")
	paper := flag.String("paper", "#16181d", "the background")
	columns := flag.Int("columns", 80, "the width of the screen")
	flag.Parse()
	screen, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	rows := strings.Split(strings.TrimSuffix(string(screen), "\n"), "\n")
	width, height := *columns*cellWidth+2*margin, len(rows)*cellHeight+2*margin
	fmt.Printf("viewbox 0 0 %d %d\nfill '%s' rectangle 0,0 %[1]d,%[2]d\nfont-size 20\n", width, height, *paper)
	token := regexp.MustCompile("\x1b\\[([0-9;]*)m|.")
	var current pen
	for y, row := range rows {
		x := margin
		for _, match := range token.FindAllStringSubmatch(row, -1) {
			if match[0][0] == '\x1b' {
				current.apply(match[1])
				continue
			}
			current.draw([]rune(match[0])[0], x, margin+y*cellHeight, *ink, *paper)
			x += cellWidth
		}
	}
}

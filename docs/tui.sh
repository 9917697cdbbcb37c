#!/bin/bash
# Makes docs/tui.png, a picture of the real TUI. It needs tmux, ImageMagick and the DejaVu fonts.
set -euo pipefail
cd "$(dirname "$0")/.."
columns=144 rows=36
scratch=$(mktemp -d)
screen() { tmux -u -f /dev/null -S "$scratch/socket" "$@"; }
trap 'screen kill-server || true; rm -r "$scratch"' EXIT

# await waits for some text on the screen.
await() {
	for _ in $(seq 200); do
		[[ $(screen capture-pane -p) == *"$1"* ]] && return
		sleep 0.05
	done
	echo "the screen never showed $1" >&2
	exit 1
}

go build -o "$scratch" ./cmd/pktool ./tui/internal/picture
screen new-session -d -x $columns -y $rows -c "$PWD/captures/samples" \
	"env -u NO_COLOR TERM=xterm-256color '$scratch/pktool' tui demo.pcapng -s demo.pks --theme dark"
await "412 messages"
screen send-keys : 11 Enter
await "Fields frame 11"
screen send-keys Tab jjjjjjjjj l jjj J J
await "Fields frame 13"
screen capture-pane -e -N -p | "$scratch/picture" -columns $columns >"$scratch/screen.mvg"
convert "mvg:$scratch/screen.mvg" -strip +dither -colors 128 png8:docs/tui.png

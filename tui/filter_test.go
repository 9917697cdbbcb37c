package tui

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFilterBar(t *testing.T) {
	s := openText(t, units, "01 0764", "01 0932", "02 0701 0902").keys("j /")
	s.answer("units.hq > 1").shows("^ units has no field hq").keys("esc").shows("2 of 3")
	s.keys("/").answer("units.hp < 60").shows("filter units.hp < 60 2 of 3", "Fields frame 2")
	s.keys("/").answer("units.hp > 200").shows("No message matches")
	s.keys("/ up up enter").shows("filter units.hp < 60", "Fields frame 2")
	s.keys("esc").shows("2 of 3", "Fields frame 2")
	s.keys("/ un tab . tab tab").shows("filter units.hp")
	s.answer("10 / (units.hp - 100) < 1").shows("2 of 3 · failed on 1")
}

func TestCompletion(t *testing.T) {
	roots := demo(t).capture.Pipeline.Roots()
	for before, want := range map[string]string{
		"s":                                   "seq",
		"seq > 1 && body.ch":                  "chat",
		"body.chat.":                          "player text",
		"body.snapshot.entities.kind == p":    "player projectile pickup",
		"body.input.fire != ":                 "true false",
		"any(body.snapshot.entities, h":       "health",
		"$from == ":                           "client server",
		"$src.":                               "$src.ip $src.port",
		`body.chat.text == "s`:                "",
		"body.snapshot.entities.x.y.":         "",
		"any(body.snapshot.entities, x) && h": "",
	} {
		_, words := complete(roots, before)
		assert.Equal(t, want, strings.Join(words, " "), before)
	}
}

// TestFilterOnEveryValue checks that the query for a value is valid, and keeps the message that the value came from.
func TestFilterOnEveryValue(t *testing.T) {
	const kinds = `protocol { root M }
enum E u8 @open { a }
union U u8 { none; some u8 }
struct M {
	e E; other E; u U; o optional<u7>; align
	f f32; inf f32; h f16; q float(0, 1, 0.01); align
	b bytes(1); s string(2); bad string(1); bits bitstring(8); _h u8 = 1; v [2]u8
}`
	for _, s := range []*session{
		demo(t).keys(":15 enter"), demo(t), open(t, samples+"unity.pks", samples+"unity.pcap").keys("jjj"),
		openText(t, kinds, "00 05 00 00 cdcccc3d 0000807f 662e 21 ab 2241 ff 0f 01 0102"),
	} {
		number := s.keys("tab +").shown.number
		for range len(s.tree.rows) {
			at := s.selectedPath()
			s.keys("=")
			if s.filter == nil {
				assert.Contains(t, []string{"inf", "bits"}, at, s.notice.text())
			} else {
				_, kept := s.rows().Find(number)
				assert.True(t, kept, s.query())
			}
			s.keys("esc j")
		}
	}
}

func TestNarrowing(t *testing.T) {
	s := openText(t, units, "01 0764", "01 0732", "01 0964").keys("/").answer("$frame == 1 || $frame == 2")
	s.keys("tab + G &").shows("filter ($frame == 1 || $frame == 2) && units.hp == 100 1 of 3")
	s.keys("=").shows("filter units.hp == 100 2 of 3")
}

func TestFollowingAnEntity(t *testing.T) {
	s := openText(t, units, "02 0764 0932", "01 0763", "02 0931 0762", "01 0931")
	s.keys("tab jjj l jj f").shows("filter units.id == 9 3 of 4")
	assert.Equal(t, "units[0].hp", s.keys("J").selectedPath())
	s.shows("Fields frame 3", "hp 49").keys("p").shows("Plot units.hp of 9 = 49", "3 values", "50 ┤", "49 ┤")
	s.keys("h").shows("= 50").keys("ll").shows("3 of 3")
}

func TestTheWorld(t *testing.T) {
	s := openText(t, units, "02 0764 0932", "01 0763", "02 0931 0762", "01 0931")
	s.keys("3").shows("+ 7 Unit id=7 hp=100", "2 alive")
	s.keys("j").shows("• 7 Unit id=7 hp=99").keys("G kkk").shows("after frame 1", "hp=100", "hp=50")
	s.keys("tab j f").shows("following the changes of entity 9 2 of 4")
	demo(t).keys(":17 enter 3").shows("- 6 despawned", "5 alive")
	open(t, samples+"unity.pks", samples+"unity.pcap").keys("jjj 3 tab z").shows("Score 300")
	openText(t, "protocol { root u8 }", "01").keys("3").shows("The schema describes no entities")
}

func TestBandwidthIsOfTheListedMessages(t *testing.T) {
	s := openText(t, units, "02 0764 0932", "01 0763").keys("2").shows("2 messages · 8 B", "units[].hp 37.5%")
	s.keys("/").answer("$frame == 1").shows("1 message · 5 B", "units[].hp 40.0%")
}

func TestALongSeriesKeepsItsSpike(t *testing.T) {
	s := series{perBucket: 1}
	for i := range 100_000 {
		s.add(i, float64(i), map[int]float64{54_321: 9, 7: math.NaN()}[i])
	}
	highest := 0.0
	for _, b := range s.buckets {
		highest = max(highest, b.high)
	}
	assert.LessOrEqual(t, len(s.buckets), mostBuckets)
	assert.Equal(t, []float64{9, 99_999, 1}, []float64{highest, float64(s.count), float64(s.notFinite)})
}

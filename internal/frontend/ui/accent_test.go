package ui

import (
	"regexp"
	"testing"
)

// schemes returns the light and the dark values that some CSS gives a variable, each time that it does.
func schemes(css, variable string) (pairs [][2]colour) {
	for _, match := range regexp.MustCompile(`--`+variable+`: light-dark\((#\w+), (#\w+)\)`).FindAllStringSubmatch(css, -1) {
		light, _ := parseColour(match[1])
		dark, _ := parseColour(match[2])
		pairs = append(pairs, [2]colour{light, dark})
	}
	return pairs
}

func TestEveryAccentHasTheContrastOfWCAGAA(t *testing.T) {
	t.Parallel()
	base := string(assets["base.css"].content)
	surface, muted := schemes(base, "surface")[0], schemes(base, "muted")[0]
	backgrounds := append(schemes(base, "wash"), surface, schemes(base, "page")[0], schemes(base, "sunken")[0])
	const steps = 8
	for n := range steps * steps * steps {
		level := func(place int) float64 { return float64(n / place % steps * 255 / (steps - 1)) }
		given := colour{level(1), level(steps), level(steps * steps)}
		css := accentRules(given)
		text, solid, wash := schemes(css, "accent")[0], schemes(css, "accent-solid")[0], schemes(css, "accent-wash")[0]
		for scheme := range 2 {
			want := func(front, back colour, least float64) {
				if got := contrast(front, back); got < least {
					t.Errorf("with the accent %s, %s on %s has a contrast of %.2f", given, front, back, got)
				}
			}
			for _, background := range append(backgrounds, wash) {
				want(text[scheme], background[scheme], textContrast)
			}
			want(muted[scheme], wash[scheme], textContrast)
			want(white, solid[scheme], textContrast)
			want(solid[scheme], surface[scheme], shapeContrast)
		}
	}
}

func TestAnAccentThatHasEnoughContrastIsKept(t *testing.T) {
	t.Parallel()
	teal, _ := parseColour("#0F766E")
	if solid := schemes(accentRules(teal), "accent-solid")[0]; solid != [2]colour{teal, teal} {
		t.Errorf("it became %v", solid)
	}
	if got := contrast(colour{0x77, 0x77, 0x77}, white); got < 4.47 || got > 4.48 {
		t.Errorf("#777 on white has a contrast of %.3f, want 4.478", got)
	}
}

package ui

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// This file turns one colour into the accent's shades. Each keeps the colour's hue, and is as near to it as WCAG AA allows.

// colour is red, green and blue, each from 0 to 255.
type colour [3]float64

var (
	white = colour{255, 255, 255}
	// darkSurface is a card in the dark scheme.
	darkSurface = colour{0x18, 0x1c, 0x25}
	// The darkest light background that a link stands on, and the lightest dark one. A test holds them to base.css.
	darkestLight = colour{0xec, 0xec, 0xec}
	lightestDark = colour{0x30, 0x30, 0x30}
)

// The least contrast for text, and for shapes.
const textContrast, shapeContrast = 4.5, 3

var hexColour = regexp.MustCompile(`^#([0-9a-fA-F]{3}){1,2}$`)

func parseColour(text string) (c colour, ok bool) {
	if !hexColour.MatchString(text) {
		return c, false
	}
	digits := (len(text) - 1) / 3
	for i := range c {
		channel, _ := strconv.ParseUint(strings.Repeat(text[1+i*digits:][:digits], 2/digits), 16, 8) // The pattern has checked it.
		c[i] = float64(channel)
	}
	return c, true
}

func (c colour) String() string { return fmt.Sprintf("#%02x%02x%02x", int(c[0]), int(c[1]), int(c[2])) }

// luminance is WCAG's relative luminance.
func (c colour) luminance() (sum float64) {
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		channel := c[i] / 255
		if channel <= 0.04045 {
			sum += weight * channel / 12.92
		} else {
			sum += weight * math.Pow((channel+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func contrast(a, b colour) float64 {
	return (max(a.luminance(), b.luminance()) + 0.05) / (min(a.luminance(), b.luminance()) + 0.05)
}

// mix returns c with a share of another colour.
func (c colour) mix(other colour, share float64) (mixed colour) {
	for i := range c {
		mixed[i] = math.Round(c[i] + (other[i]-c[i])*share)
	}
	return mixed
}

// withLightness returns c at another lightness of HSL, from 0 to 255.
func (c colour) withLightness(lightness float64) (shade colour) {
	own := (max(c[0], c[1], c[2]) + min(c[0], c[1], c[2])) / 2
	// room is how far a channel can be from the lightness.
	room := func(lightness float64) float64 { return min(lightness, 255-lightness) }
	for i := range c {
		shade[i] = math.Round(lightness + (c[i]-own)*room(lightness)/max(room(own), 0.5))
	}
	return shade
}

// nearest returns the shade of c that fits and is nearest to it in lightness.
func (c colour) nearest(fits func(colour) bool) colour {
	own := (max(c[0], c[1], c[2]) + min(c[0], c[1], c[2])) / 2
	for step := 0.0; step <= 255; step += 0.5 {
		for _, lightness := range []float64{max(own-step, 0), min(own+step, 255)} {
			if shade := c.withLightness(lightness); fits(shade) {
				return shade
			}
		}
	}
	return c
}

// accentRules returns the CSS that sets base.css's accent from a colour.
func accentRules(c colour) string {
	// A button has white text, and stands out from a dark card.
	solid := c.nearest(func(s colour) bool { return contrast(s, white) >= textContrast })
	darkSolid := c.nearest(func(s colour) bool {
		return contrast(s, white) >= textContrast && contrast(s, darkSurface) >= shapeContrast
	})
	text := c.nearest(func(s colour) bool { return contrast(s, darkestLight) >= textContrast })
	darkText := c.nearest(func(s colour) bool {
		return s.luminance() > lightestDark.luminance() && contrast(s, lightestDark) >= textContrast
	})
	// A wash is no nearer to the text than those backgrounds are.
	wash := white.mix(solid, 0.1).nearest(func(s colour) bool { return s.luminance() >= darkestLight.luminance() })
	darkWash := darkSurface.mix(darkSolid, 0.22).nearest(func(s colour) bool { return s.luminance() <= lightestDark.luminance() })
	return fmt.Sprintf(":root {\n  --accent: light-dark(%s, %s);\n  --accent-solid: light-dark(%s, %s);\n  --accent-wash: light-dark(%s, %s);\n}\n",
		text, darkText, solid, darkSolid, wash, darkWash)
}

package mcpapi

import (
	"slices"
	"testing"
)

// A name that outlived its tool would open the next tool of that name to limited tokens.
func TestEachToolThatKnowsLimitsExists(t *testing.T) {
	for _, name := range toolsThatKnowLimits {
		if !slices.ContainsFunc(tools(), func(tool tool) bool { return tool.Name == name }) {
			t.Errorf("there is no tool %s", name)
		}
	}
}

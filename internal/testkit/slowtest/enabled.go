//go:build slow

package slowtest

const enabled = true

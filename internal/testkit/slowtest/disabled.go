//go:build !slow

package slowtest

const enabled = false

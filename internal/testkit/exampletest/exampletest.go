// Package exampletest lets an Example, which is given no *testing.T, use the helpers that need one.
package exampletest

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
)

// T stands for a test. It prints errors to standard output, so that the Example's Output no longer matches.
// A method of testing.TB that it lacks panics.
type T struct {
	testing.TB

	ctx      context.Context
	cancel   context.CancelFunc
	cleanups []func()
}

// New returns a T, which the Example must Close.
func New() *T {
	ctx, cancel := context.WithCancel(context.Background())
	return &T{ctx: ctx, cancel: cancel}
}

// Close ends the Context and calls the cleanups, last first.
func (t *T) Close() {
	t.cancel()
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}

// The methods of testing.TB that the helpers call.

func (t *T) Helper()                           {}
func (t *T) Name() string                      { return "Example" }
func (t *T) Context() context.Context          { return t.ctx }
func (t *T) Cleanup(cleanup func())            { t.cleanups = append(t.cleanups, cleanup) }
func (t *T) Output() io.Writer                 { return os.Stderr }
func (t *T) Logf(format string, args ...any)   { fmt.Fprintf(os.Stderr, format+"\n", args...) }
func (t *T) Error(args ...any)                 { fmt.Println(args...) }
func (t *T) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (t *T) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (t *T) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

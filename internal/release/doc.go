// Package release tests what a release promises: that it installs, that it can be
// imported, and that it opens what earlier releases have stored. It has no code of its own.
package release

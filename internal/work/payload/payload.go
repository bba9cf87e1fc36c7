// Package payload holds the former name of [runfiles.Storage].
package payload

import "github.com/rundesk/rundesk/internal/work/runfiles"

// Storage is [runfiles.Storage].
type Storage = runfiles.Storage

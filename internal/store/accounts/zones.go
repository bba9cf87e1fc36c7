package accounts

import (
	"context"
	"sync"
	"time"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// zones caches time zones by name, since loading one reads a file.
var zones sync.Map

// Zone returns the IANA time zone with a name, or nil.
func Zone(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	if name == "" || name == "Local" || len(name) > 64 || !storable.Valid(name) {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, zone)
	return zone
}

// FollowBrowserZone stores the time zone that a user's browser reported, if it is one and they have not chosen their own.
func (s Store) FollowBrowserZone(ctx context.Context, user User, name string) error {
	if user.ZoneChosen || name == user.TimeZone || Zone(name) == nil {
		return nil
	}
	return s.DB.WithContext(ctx).Model(&user).Update("time_zone", name).Error
}

// ChooseZone sets a user's time zone for good. With "" it follows their browser again, from browserZone or else from UTC.
func (s Store) ChooseZone(ctx context.Context, user User, name, browserZone string) error {
	chosen := name != ""
	switch {
	case chosen && Zone(name) == nil:
		return fault.New(fault.Invalid, "%q is not the name of a time zone, such as Europe/Lisbon", storable.Clean(name, 80))
	case chosen:
	case Zone(browserZone) != nil:
		name = browserZone
	case user.ZoneChosen:
		name = "UTC"
	default:
		return nil
	}
	return s.DB.WithContext(ctx).Model(&user).Updates(map[string]any{"zone_chosen": chosen, "time_zone": name}).Error
}

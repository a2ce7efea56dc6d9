package filestamp

import (
	"testing"
	"time"
)

func TestRacyStamps(t *testing.T) {
	whole, fine := time.Unix(1000, 0), time.Unix(1000, 4_000_000)
	for _, tt := range []struct {
		changed time.Time
		age     time.Duration
		want    bool
	}{
		{fine, 10 * time.Millisecond, true},
		{fine, time.Second, false},
		{fine, -time.Hour, true},
		{whole, 1900 * time.Millisecond, true},
		{whole, 3 * time.Second, false},
	} {
		if got := (Stamp{Changed: tt.changed.UnixNano()}).IsRacy(tt.changed.Add(tt.age)); got != tt.want {
			t.Errorf("%v after %v, racy is %t", tt.age, tt.changed, got)
		}
	}
}

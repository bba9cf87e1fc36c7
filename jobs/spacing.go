package jobs

// denseGap is the distance between costly failures at which finding each by a rollback costs more than a savepoint for every target.
const denseGap = 30

// failureSpacing follows how far apart the failures are that cost a rollback.
type failureSpacing struct {
	seen int
	// last is the position of the latest, and mean a moving average of the distances between them.
	last int64
	mean int64
	// wrote says whether the latest had sent a statement.
	wrote bool
}

// note records a failure at a position.
func (s *failureSpacing) note(position int64, wrote bool) {
	if s.seen > 0 && position <= s.last {
		return // Met again in a chunk that is redone.
	}
	gap := position - s.last
	if s.seen == 1 {
		s.mean = gap
	} else if s.seen > 1 {
		s.mean = (s.mean + gap) / 2
	}
	s.seen++
	s.last, s.wrote = position, wrote
}

// gap guesses the distance to expect at a position. It grows again while nothing fails. One failure says nothing.
func (s *failureSpacing) gap(position int64) (gap int64, known bool) {
	return max(s.mean, (position-s.last)/2), s.seen > 1
}

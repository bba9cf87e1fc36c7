package jobs

// denseGap is the distance between costly failures at which finding each by a rollback costs more than a savepoint for every target.
const denseGap = 30

// spacing follows how far apart the failures are that cost a rollback.
type spacing struct {
	seen int
	last int64
	mean int64
	// wrote says whether the latest had sent a statement.
	wrote bool
}

func (s *spacing) note(position int64, wrote bool) {
	if s.seen > 0 && position <= s.last {
		return // Met again in a chunk that is redone.
	}
	if gap := position - s.last; s.seen == 1 {
		s.mean = gap
	} else if s.seen > 1 {
		s.mean = (s.mean + gap) / 2
	}
	s.seen, s.last, s.wrote = s.seen+1, position, wrote
}

// gap guesses the distance to expect at a position. It grows again while nothing fails. One failure says nothing.
func (s *spacing) gap(position int64) (gap int64, known bool) {
	return max(s.mean, (position-s.last)/2), s.seen > 1
}

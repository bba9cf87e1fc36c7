package records

// Values holds some of a record's columns as PostgreSQL writes them in text. nil is NULL.
type Values map[string]*string

// Change is what a run did to one record: the columns that differ, before and after.
type Change struct {
	// Position is the record's among the run's targets.
	Position int64  `json:"p"`
	Key      string `json:"k"`
	Before   Values `json:"b"`
	After    Values `json:"a"`
}

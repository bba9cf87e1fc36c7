package main

import (
	ix "github.com/rundesk/rundesk/interactions"
)

// Film is a row of the table film.
type Film struct {
	FilmID          int32 `gorm:"primaryKey"`
	Title           string
	ReleaseYear     *int32
	Rating          *string
	SpecialFeatures *string
}

// TableName implements GORM's Tabler.
func (Film) TableName() string { return "film" }

var films = ix.Resource[Film]{
	Name: "films", Policy: everything, Order: "title", Search: []string{"title", "fulltext"},
	Title:    func(f *Film) string { return f.Title },
	Columns:  []ix.Column[Film]{{Name: "title", Sort: true}, {Name: "release_year"}, {Name: "rating"}, {Name: "special_features"}},
	Filters:  []ix.Filter{{Name: "rating", Multiple: true}},
	Parents:  []ix.Parent{{Resource: "actors", Through: "film-actors"}},
	Resource: []ix.Action[ix.NoTarget]{ix.Attach(staff)},
	Record:   []ix.Action[Film]{ix.Detach[Film](staff)},
}

// Actor is a row of the table actor.
type Actor struct {
	ActorID   int32 `gorm:"primaryKey"`
	FirstName string
	LastName  string
}

// TableName implements GORM's Tabler.
func (Actor) TableName() string { return "actor" }

var actors = ix.Resource[Actor]{
	Name: "actors", Policy: everything, Order: "last_name", Search: []string{"first_name", "last_name"},
	Title:    func(a *Actor) string { return a.FirstName + " " + a.LastName },
	Columns:  []ix.Column[Actor]{{Name: "first_name"}, {Name: "last_name", Sort: true}},
	Parents:  []ix.Parent{{Resource: "films", Through: "film-actors"}},
	Resource: []ix.Action[ix.NoTarget]{ix.Attach(staff)},
	Record:   []ix.Action[Actor]{ix.Detach[Actor](staff)},
}

// FilmActor is a row of the table film_actor.
type FilmActor struct {
	ActorID int32 `gorm:"primaryKey;autoIncrement:false"`
	FilmID  int32 `gorm:"primaryKey;autoIncrement:false"`
}

// TableName implements GORM's Tabler.
func (FilmActor) TableName() string { return "film_actor" }

var filmActors = ix.Resource[FilmActor]{
	Name: "film-actors", Policy: everything,
	Columns: []ix.Column[FilmActor]{{Name: "actor_id", Link: "actors"}, {Name: "film_id", Link: "films"}},
	Parents: []ix.Parent{{Resource: "actors", Column: "actor_id"}, {Resource: "films", Column: "film_id"}},
}

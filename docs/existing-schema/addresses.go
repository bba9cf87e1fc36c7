package main

import (
	ix "github.com/rundesk/rundesk/interactions"
)

// Address is a row of the table address.
type Address struct {
	AddressID int32 `gorm:"primaryKey"`
	Address   string
	CityID    int32
	Phone     string
}

// TableName implements GORM's Tabler.
func (Address) TableName() string { return "address" }

var addresses = ix.Resource[Address]{
	Name: "addresses", Policy: everything, Search: []string{"address"},
	Title:   func(a *Address) string { return a.Address },
	Columns: []ix.Column[Address]{{Name: "address"}, {Name: "city_id", Link: "cities"}, {Name: "phone"}},
	Record:  []ix.Action[Address]{ix.Update[Address, postal](staff)},
}

type postal struct {
	Address string `form:"address,required"`
	CityID  int32  `form:"city_id,required,pick=cities"`
	Phone   string `form:"phone"`
}

// City is a row of the table city.
type City struct {
	CityID int32 `gorm:"primaryKey"`
	City   string
}

// TableName implements GORM's Tabler.
func (City) TableName() string { return "city" }

var cities = ix.Resource[City]{
	Name: "cities", Policy: everything, Order: "city", Search: []string{"city"},
	Title:   func(c *City) string { return c.City },
	Columns: []ix.Column[City]{{Name: "city", Sort: true}},
}

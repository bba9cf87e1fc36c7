package main

import (
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

// sales narrows orders to those that count as takings, from the first of the actor's days to the last.
// The status is not enough: an order that was refunded may have been archived since.
func sales(orders *gorm.DB, actor ix.Actor, first, last time.Time) *gorm.DB {
	start, end := actor.Days(first, last)
	return orders.Where("placed_at >= ? AND placed_at < ?", start, end).
		Where("status <> 'refunded' AND NOT EXISTS (SELECT FROM refunds WHERE order_id = orders.id)")
}

type daySales struct {
	Day     time.Time `gorm:"type:date"`
	Orders  int64
	Takings decimal.Decimal
}

var takingsColumn = ix.Column[daySales]{Name: "takings", Currency: currency}

// salesByDay lists the days that have sales.
func salesByDay(orders *gorm.DB, actor ix.Actor, first, last time.Time) (days []daySales, err error) {
	err = sales(orders, actor, first, last).
		Select("? AS day, count(*) AS orders, sum(total) AS takings", actor.DateOf("placed_at")).
		Group("day").Order("day").Scan(&days).Error
	return days, err
}

// everyDay adds the days without sales, since a chart spaces its rows evenly.
func everyDay(days []daySales, first, last time.Time) (all []daySales) {
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		if len(days) > 0 && days[0].Day.Equal(day) {
			all, days = append(all, days[0]), days[1:]
		} else {
			all = append(all, daySales{Day: day})
		}
	}
	return all
}

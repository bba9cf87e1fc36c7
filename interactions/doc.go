// Package interactions is what a developer declares: portals, resources and
// their policies, actions, and the work that actions do.
//
// It is usually imported as ix:
//
//	type archiving struct {
//		Reason string `form:"reason,required,max=200"`
//	}
//
//	var archive = ix.PerRecord("orders.archive",
//		func(ctx context.Context, r *ix.Run[archiving], o *Order) error {
//			return r.DB.Model(o).Updates(Order{Status: "archived", ArchivedFor: r.Input.Reason}).Error
//		})
//
//	var orders = ix.Resource[Order]{
//		Name:   "orders",
//		Policy: ix.Policy{Name: "orders-by-tenant", Scope: ix.InTenant("tenant_id")},
//		Bulk:   []ix.Action[Order]{{Name: "archive", Allow: ix.Roles("staff"), Do: ix.Async(archive)}},
//	}
//
// A [Widget] or a [Page] shows figures, charts and components of your own.
//
// Declarations are plain values. rundesk.New checks them all, and reports
// every fault at once.
//
// # How typed values are read
//
// In a form in English, and from a script, what could mean two things is refused at its field:
//   - A decimal may be 12,50 or 1 234,5 or 1,234.50 or 1.234,50, and 1.234 is a plain decimal. 1,234 is refused.
//   - An integer may be 1,234 or 12.00. 1.000 is refused.
//   - A date may be 2030-04-03, 20300403, 13/04/2030 or 3 April 2030, with the month in any of seven languages.
//     03/04/2030 and years of two digits are refused.
//   - A time is a date and then 14:30 or 2:30 pm, with or without an offset. One that a clock change skips or repeats
//     needs an offset.
//   - Text is trimmed, and its line breaks become LF. NUL and invalid UTF-8 are refused.
package interactions

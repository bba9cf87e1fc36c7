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
package interactions

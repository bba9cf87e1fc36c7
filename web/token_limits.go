package web

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// tokenLimitFields are the part of the form for a token that narrows it.
func (p userPage) tokenLimitFields() []ui.Field {
	lifetimes := []ui.Option{{Label: p.lang.Say("When it is revoked"), Selected: true}}
	for _, days := range []int64{1, 7, 30, 90, 365} {
		lifetimes = append(lifetimes, ui.Option{
			Value: strconv.FormatInt(days, 10), Label: p.lang.Plural(days, "After %s day", "After %s days", message.Number(days)),
		})
	}
	return []ui.Field{
		{Name: "days", Label: p.lang.Say("Expires"), Control: ui.Menu, Plain: true, Options: lifetimes},
		{Name: "read_only", Label: p.lang.Say("It only reads, and runs nothing"), Control: ui.Checkbox},
		{
			Name: "actions", Label: p.lang.Say("Only these actions"), Type: "text",
			Help: p.lang.Say("With commas between them, each as its resource and its name: orders.archive."),
		},
		{
			Name: "approvers", Label: p.lang.Say("Each change is approved by"), Type: "text",
			Help: p.lang.Say("Email addresses, with commas between them. Any one of them decides, and this user may be one."),
		},
	}
}

// readTokenLimits reads the tokenLimitFields.
func readTokenLimits(typed url.Values) (service.TokenLimits, error) {
	list := func(name string) []string { return strings.Fields(strings.ReplaceAll(typed.Get(name), ",", " ")) }
	limits := service.TokenLimits{ReadOnly: typed.Get("read_only") != "", Actions: list("actions"), Approvers: list("approvers")}
	if typed.Get("days") == "" {
		return limits, nil
	}
	days, err := strconv.ParseUint(typed.Get("days"), 10, 16)
	if err != nil || days == 0 {
		return limits, fault.New(fault.Invalid, "Choose when the token expires.")
	}
	limits.Lifetime = time.Duration(days) * 24 * time.Hour
	return limits, nil
}

// tokenNote says what a token is limited to, and when it ends. It is "" if there is neither.
func (p userPage) tokenNote(token service.Token) string {
	notes := []string{p.lang.Text(service.DescribeLimits(token))}
	switch end := token.ExpiresAt; {
	case end == nil:
	case end.After(time.Now()):
		notes = append(notes, p.lang.Say("Expires %s.", p.when(*end, minuteLayout)))
	default:
		notes = append(notes, p.lang.Say("Expired %s.", p.when(*end, minuteLayout)))
	}
	return strings.TrimSpace(strings.Join(notes, " "))
}

package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

// This file is the list of remembered approvals.

const shownRules = 500

// ruleCovers says what a rule lets through.
func ruleCovers(label string, maxTargets int64, noun, nouns string, sameInput bool) message.Text {
	var targets message.Text
	if maxTargets > 0 {
		targets = message.New("up to %s", message.Count(maxTargets, noun, nouns))
	}
	covers := message.Capitalize(message.Phrase(label, targets))
	if sameInput {
		return message.New("%s, with the same inputs", covers)
	}
	return covers
}

func showRules(c *request) error {
	rules, err := c.caller.Approvals().Rules(shownRules)
	if err != nil {
		return err
	}
	tabs, err := approvalTabs(c)
	if err != nil {
		return err
	}
	page := ui.Rules{
		Tabs:    approvalTabLinks(c, tabs, "rules"),
		Headers: append(c.withTenantHeader(c.lang.Say("Needs no approval"), c.lang.Say("For"), c.lang.Say("Status"), c.lang.Say("Until"), c.lang.Say("Made by")), ui.Header{Label: c.lang.Say("Change")}),
		Empty:   ui.Empty{Icon: "shield", Title: c.lang.Say("No rules"), Text: c.lang.Say("An approver makes one with “Approve and remember”.")},
		Note:    c.lang.Count(int64(len(rules)), "rule", "rules"),
	}
	if len(rules) == shownRules {
		page.Note = c.lang.Say("The newest %d rules", shownRules)
	}
	for _, rule := range rules {
		status := ui.Cell{Text: c.lang.Say("Once its call has run"), Tone: "neutral"}
		if rule.InForce {
			status = ui.Cell{Text: c.lang.Say("In force"), Tone: "good"}
		}
		covers := ruleCovers(rule.ActionLabel, rule.MaxTargets, rule.Noun, rule.Nouns, rule.SameInput)
		page.Rules = append(page.Rules, ui.Rule{
			RevokeURL: c.root + "/approvals/rules/" + rule.ID + "/revoke",
			Cells: c.withTenantCell(rule.TenantName, ui.Cell{Text: c.lang.Text(covers), URL: c.approvalURL(rule.ApprovalID)},
				ui.Cell{Text: rule.InitiatorName}, status, ui.Cell{Text: c.when(rule.ExpiresAt, minuteLayout)},
				ui.Cell{Text: rule.ApproverName}),
		})
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Approvals"), approvalsSection); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.RulesPage(page))
}

// confirmRevoke says what depends on a rule.
func confirmRevoke(c *request) error {
	const shown = 10
	rules := c.root + "/approvals/rules"
	rule, err := c.caller.Approvals().Rule(c.Param("rule"))
	if err != nil {
		return err
	}
	if time.Until(rule.ExpiresAt) <= 0 {
		c.flash("info", c.lang.Say("This rule has already ended."))
		return c.redirect(rules)
	}
	under, err := c.caller.Approvals().Under(rule, shown)
	if err != nil {
		return err
	}
	covers := ruleCovers(rule.ActionLabel, rule.MaxTargets, rule.Noun, rule.Nouns, rule.SameInput)
	page := ui.Confirmation{
		Standing: c.lang.Say("%s needs no approval for: %s.", rule.InitiatorName, covers), Effects: revokeEffects(c.place, under),
		Submit: ui.Link{Label: c.lang.Say("Revoke the rule"), URL: rules + "/" + rule.ID + "/revoke"}, Back: ui.Link{Label: c.lang.Say("Keep it"), URL: rules},
	}
	if len(page.Effects) == 0 {
		page.Effects = []string{c.lang.Say("No run and no request depends on it now. Further requests will need approval.")}
	}
	for _, run := range under.First {
		page.Affected = append(page.Affected, runSummary(c.place, run))
	}
	return confirm(c, page, c.lang.Say("Revoke this rule?"), approvalsSection, ui.Link{Label: c.lang.Say("Rules"), URL: rules})
}

// revokeEffects says what the end of a rule does to what is under it.
func revokeEffects(p place, under service.UnderRule) (effects []string) {
	if under.Runs > 0 {
		effects = append(effects, p.lang.Plural(under.Runs,
			"%s run that it approved will stop, or not start. What is already done stays.",
			"%s runs that it approved will stop, or not start. What is already done stays.", message.Number(under.Runs)))
	}
	if under.Requests > 0 {
		effects = append(effects, p.lang.Plural(under.Requests,
			"%s request that it approved will no longer run, and must be made again.",
			"%s requests that it approved will no longer run, and must be made again.", message.Number(under.Requests)))
	}
	return effects
}

func revokeRule(c *request) error {
	rule, err := c.caller.Approvals().RevokeRule(c.Param("rule"))
	// The only conflict is that it has ended already, as it has for the second of two clicks.
	if err != nil && !fault.Is(err, fault.Conflict) {
		return err
	}
	under, err := c.caller.Approvals().Under(rule, 1)
	if err != nil {
		return err
	}
	done := c.lang.Say("The rule is revoked. %s needs approval again.", rule.InitiatorName)
	c.flash("good", strings.Join(append([]string{done}, revokeEffects(c.place, under)...), " "))
	return c.redirect(c.root + "/approvals/rules")
}

package web

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

// This file is the list of remembered approvals.

const shownRules = 500

// ruleCovers says what a rule lets through.
func ruleCovers(label string, maxTargets int64, noun, nouns string, sameInput bool) string {
	targets := ""
	if maxTargets > 0 {
		targets = "up to " + words.Count(maxTargets, noun, nouns)
	}
	if sameInput {
		return words.Phrase(label, targets) + ", with the same inputs"
	}
	return words.Phrase(label, targets)
}

func showRules(c *request) error {
	rules, err := c.caller.Approvals().Rules(shownRules)
	if err != nil {
		return err
	}
	page := ui.Rules{
		Tabs:    approvalTabLinks(c, "rules"),
		Headers: append(c.withTenantHeader("Needs no approval", "For", "Status", "Until", "Made by"), ui.Header{Label: "Change"}),
		Empty:   ui.Empty{Icon: "shield", Title: "No rules", Text: "An approver makes one with “Approve and remember”."},
		Note:    words.Count(len(rules), "rule", "rules"),
	}
	if len(rules) == shownRules {
		page.Note = "The newest " + strconv.Itoa(shownRules) + " rules"
	}
	for _, rule := range rules {
		status := ui.Cell{Text: "Once its call has run", Tone: "neutral"}
		if rule.InForce {
			status = ui.Cell{Text: "In force", Tone: "good"}
		}
		covers := ruleCovers(rule.ActionLabel, rule.MaxTargets, rule.Noun, rule.Nouns, rule.SameInput)
		page.Rules = append(page.Rules, ui.Rule{
			RevokeURL: c.root + "/approvals/rules/" + rule.ID + "/revoke",
			Cells: c.withTenantCell(rule.TenantName, ui.Cell{Text: covers, URL: c.approvalURL(rule.ApprovalID)},
				ui.Cell{Text: rule.InitiatorName}, status, ui.Cell{Text: c.when(rule.ExpiresAt, minuteLayout)},
				ui.Cell{Text: rule.ApproverName}),
		})
	}
	if page.Frame, err = frameOf(c, "Approvals", approvalsSection); err != nil {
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
		c.flash("info", "This rule has already ended.")
		return c.redirect(rules)
	}
	under, err := c.caller.Approvals().Under(rule, shown)
	if err != nil {
		return err
	}
	covers := ruleCovers(rule.ActionLabel, rule.MaxTargets, rule.Noun, rule.Nouns, rule.SameInput)
	page := ui.Confirmation{
		Standing: message.New("%s needs no approval for: %s.", rule.InitiatorName, covers).String(), Effects: revokeEffects(under),
		Submit: ui.Link{Label: "Revoke the rule", URL: rules + "/" + rule.ID + "/revoke"}, Back: ui.Link{Label: "Keep it", URL: rules},
	}
	if len(page.Effects) == 0 {
		page.Effects = []string{"No run and no request depends on it now. Further requests will need approval."}
	}
	for _, run := range under.First {
		page.Affected = append(page.Affected, runSummary(c.place, run))
	}
	return confirm(c, page, "Revoke this rule?", approvalsSection, ui.Link{Label: "Rules", URL: rules})
}

// revokeEffects says what the end of a rule does to what is under it.
func revokeEffects(under service.UnderRule) (effects []string) {
	if under.Runs > 0 {
		effects = append(effects, message.New("%s that it approved will stop, or not start. What is already done stays.",
			message.Count(under.Runs, "run", "runs")).String())
	}
	if under.Requests > 0 {
		effects = append(effects, message.New("%s that it approved will no longer run, and must be made again.",
			message.Count(under.Requests, "request", "requests")).String())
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
	done := message.New("The rule is revoked. %s needs approval again.", rule.InitiatorName).String()
	c.flash("good", strings.Join(append([]string{done}, revokeEffects(under)...), " "))
	return c.redirect(c.root + "/approvals/rules")
}

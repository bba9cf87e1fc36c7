package web

import (
	"net/http"
	"strconv"

	"github.com/rundesk/rundesk/internal/frontend/ui"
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

func revokeRule(c *request) error {
	rule, err := c.caller.Approvals().RevokeRule(c.Param("rule"))
	if err != nil {
		return err
	}
	c.flash("good", "The rule is revoked. "+rule.InitiatorName+" needs approval again.")
	return c.redirect(c.root + "/approvals/rules")
}
